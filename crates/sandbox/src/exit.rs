//! A command's way out: its port on the proxy, and the variables that lead programs there.

use std::sync::Arc;

use signoff_proxy::Pass;

use crate::environment::Variables;

/// What a test's own server goes by.
const DIRECT: &str = "localhost,.localhost,127.0.0.1,0.0.0.0,::1";

/// The proxy, as one command has it.
#[derive(Clone)]
pub(crate) struct Exit {
    pub port: u16,
    pub pass: Arc<Pass>,
}

impl Exit {
    pub fn variables(&self) -> Variables {
        let address = format!("http://127.0.0.1:{}", self.port);
        let mut names = vec!["http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
        let mut others = vec![("no_proxy", DIRECT), ("NO_PROXY", DIRECT)];
        if self.pass.leads_anywhere() {
            // For tools that ignore those, or whose own settings may name the user's proxy and would win.
            names.extend(["npm_config_proxy", "npm_config_https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"]);
            names.push("CARGO_HTTP_PROXY");
            others.extend([("npm_config_noproxy", DIRECT), ("NODE_USE_ENV_PROXY", "1")]);
        }
        let all = names.into_iter().map(|name| (name, &*address)).chain(others);
        all.map(|(name, value)| (name.into(), value.into())).collect()
    }

    /// Java takes a proxy only from its own properties, and Maven from those only when told to.
    pub fn java_options(&self) -> Vec<String> {
        let for_scheme =
            |scheme| [format!("-D{scheme}.proxyHost=127.0.0.1"), format!("-D{scheme}.proxyPort={}", self.port)];
        let maven = "-Daether.connector.http.useSystemProperties=true".to_owned();
        let options = ["http", "https"].into_iter().flat_map(for_scheme).chain([maven]);
        options.filter(|_| self.pass.leads_anywhere()).collect()
    }
}
