//! A command's way out: a port on which the proxy listens for it alone, and the variables that lead programs there.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_protocol::{Confinement, HostPattern};
use signoff_proxy::{Pass, Reach};
use tokio::net::TcpListener;

use crate::backend::Backend;
use crate::environment::Variables;

/// What a test's own server goes by.
const DIRECT: &str = "localhost,.localhost,127.0.0.1,0.0.0.0,::1";

/// The proxy, as one command has it.
#[derive(Clone)]
pub(crate) struct Exit {
    pub port: u16,
    pub pass: Arc<Pass>,
}

/// Listeners that no command is using. In `isolated` a new one costs a fork.
#[derive(Clone, Default)]
pub(crate) struct Listeners(Arc<Mutex<Vec<TcpListener>>>);

/// Goes back to its pool when it is dropped.
pub(crate) struct LentListener {
    listener: Option<TcpListener>,
    pool: Listeners,
}

impl Listeners {
    pub fn lend(&self, backend: &dyn Backend, pass: Pass) -> io::Result<(Exit, LentListener)> {
        let idle = self.0.lock().pop();
        let listener = idle.map_or_else(|| backend.listen_for_commands(), Ok)?;
        // What an earlier command left waiting must not go out on this one's pass.
        while rustix::net::accept(&listener).is_ok() {}
        let exit = Exit { port: listener.local_addr()?.port(), pass: Arc::new(pass) };
        Ok((exit, LentListener { listener: Some(listener), pool: self.clone() }))
    }
}

impl LentListener {
    pub async fn serve(self, pass: Arc<Pass>) {
        if let Some(listener) = &self.listener {
            match pass.serve(listener).await {}
        }
    }
}

impl Drop for LentListener {
    fn drop(&mut self) {
        self.pool.0.lock().extend(self.listener.take());
    }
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

pub(crate) fn reach(confinement: Confinement) -> Reach {
    if confinement == Confinement::Network { Reach::Network } else { Reach::OpenHosts }
}

/// The ports of these hosts on the machine's loopback. One that has none stands for all that are in use.
pub(crate) fn ports_of(hosts: &[HostPattern], backend: &dyn Backend) -> Vec<u16> {
    hosts.iter().flat_map(|host| host.port().map_or_else(|| backend.closed_ports(), |port| vec![port])).collect()
}
