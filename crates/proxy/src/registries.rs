//! The package registries that the project's tools are set to use.
//!
//! The settings are read when the session starts, so that no command can open a host by writing it into `.npmrc`.

use std::fs;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use signoff_protocol::{Destination, HostPattern};
use url::Url;

/// No file of settings is larger.
const MAX_FILE_BYTES: u64 = 256 << 10;

struct Ecosystem {
    public: &'static [&'static str],
    /// Each holds addresses that take the place of the public ones.
    replacing_variables: &'static [&'static str],
    adding_variables: &'static [&'static str],
    /// In the workspace, or else under `~/` or `/`.
    files: &'static [&'static str],
    /// Match the parts of those files that hold such addresses.
    replacing_text: Option<&'static str>,
    adding_text: Option<&'static str>,
}

const fn public(public: &'static [&'static str]) -> Ecosystem {
    let (replacing_variables, adding_variables, files) = (&[], &[], &[]);
    Ecosystem { public, replacing_variables, adding_variables, files, replacing_text: None, adding_text: None }
}

const ECOSYSTEMS: &[Ecosystem] = &[
    Ecosystem {
        replacing_variables: &["npm_config_registry", "NPM_CONFIG_REGISTRY", "YARN_REGISTRY"],
        adding_variables: &["YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY"],
        files: &[".npmrc", "~/.npmrc", ".yarnrc", "~/.yarnrc", ".yarnrc.yml", "~/.yarnrc.yml", "bunfig.toml"],
        replacing_text: Some(r"^\s*registry[\s=].*|^npmRegistryServer:.*"),
        adding_text: Some(r#"^\s*"?@\S+:registry\b.*|^\s+npmRegistryServer:.*"#),
        ..public(&["registry.npmjs.org", "registry.yarnpkg.com"])
    },
    Ecosystem {
        replacing_variables: &["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"],
        adding_variables: &["PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL"],
        files: &[
            "requirements.txt",
            "pyproject.toml",
            "uv.toml",
            "Pipfile",
            "~/.config/pip/pip.conf",
            "~/.pip/pip.conf",
            "~/.config/uv/uv.toml",
            "/etc/pip.conf",
        ],
        replacing_text: Some(r"^\s*(--index-url|-i|index[-_]url)[\s=:].*"),
        adding_text: Some(r"^\s*(--)?extra[-_]index[-_]url.*(\n[ \t]+\S.*)*|^\[\[.*(index|source)\]\].*(\n\s*\w.*)*"),
        ..public(&["pypi.org", "files.pythonhosted.org"])
    },
    Ecosystem {
        files: &[".cargo/config.toml", "~/.cargo/config.toml", "~/.cargo/config"],
        replacing_text: Some(r"^\s*registry\s*=.*"),
        adding_text: Some(r"^[^#\n]*\bindex\s*=.*"),
        ..public(&["index.crates.io", "static.crates.io"])
    },
    Ecosystem {
        replacing_variables: &["GOPROXY"],
        files: &["~/.config/go/env"],
        replacing_text: Some("^GOPROXY=.*"),
        ..public(&["proxy.golang.org"])
    },
    public(&["sum.golang.org"]),
    Ecosystem {
        files: &["pom.xml", "~/.m2/settings.xml"],
        replacing_text: Some("(?s)<mirror>.*?</mirror>"),
        adding_text: Some("(?s)<(pluginR|r)epositories>.*?</(pluginR|r)epositories>"),
        ..public(&["repo.maven.apache.org", "repo1.maven.org"])
    },
    Ecosystem {
        files: &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
        adding_text: Some(r"\bmaven\s*(\([^)]*|\{[^}]*)"),
        ..public(&["plugins.gradle.org", "plugins-artifacts.gradle.org", "services.gradle.org"])
    },
    Ecosystem {
        files: &["Gemfile"],
        adding_text: Some(r"^\s*source\b.*"),
        ..public(&["rubygems.org", "index.rubygems.org"])
    },
    Ecosystem {
        files: &["nuget.config", "NuGet.Config", "~/.nuget/NuGet/NuGet.Config"],
        adding_text: Some("(?s)<packageSources>.*?</packageSources>"),
        ..public(&["api.nuget.org"])
    },
    public(&["jsr.io", "npm.jsr.io", "repo.packagist.org", "repo.hex.pm", "pub.dev"]),
];

#[derive(Default)]
pub struct Registries {
    /// The text of each ecosystem's files. Most sessions never use the network, and so never search it.
    settings: Vec<String>,
    hosts: OnceLock<Vec<HostPattern>>,
}

impl Registries {
    pub fn read(home: &Path, workspace: &Path) -> Self {
        let text_of = |file: &&str| {
            let path = file.strip_prefix("~/").map_or_else(|| workspace.join(file), |rest| home.join(rest));
            // A link can lead into `/proc`, whose files claim to be empty and may never end.
            path.metadata().ok().filter(|found| found.is_file() && (1..=MAX_FILE_BYTES).contains(&found.len()))?;
            Some(String::from_utf8_lossy(&fs::read(path).ok()?).replace(['\r', '\u{feff}'], "") + "\n\n")
        };
        let settings = ECOSYSTEMS.iter().map(|ecosystem| ecosystem.files.iter().filter_map(text_of).collect());
        Self { settings: settings.collect(), hosts: OnceLock::new() }
    }

    pub(crate) fn hosts(&self) -> &[HostPattern] {
        let variable = |name: &str| std::env::var(name).ok();
        let hosts_of = |(ecosystem, settings): (&Ecosystem, &String)| ecosystem.hosts(settings, variable);
        self.hosts.get_or_init(|| ECOSYSTEMS.iter().zip(&self.settings).flat_map(hosts_of).collect())
    }
}

impl Ecosystem {
    fn hosts(&self, settings: &str, variable: impl Fn(&str) -> Option<String>) -> Vec<HostPattern> {
        let named_by = |variables: &[&str], text: Option<&str>| -> Vec<HostPattern> {
            let text = text.filter(|_| !settings.is_empty()).and_then(|text| Regex::new(&format!("(?m){text}")).ok());
            let in_files = text.iter().flat_map(|text| text.find_iter(settings)).map(|found| found.as_str().into());
            variables.iter().filter_map(|name| variable(name)).chain(in_files).flat_map(|it| hosts_in(&it)).collect()
        };
        let public: Vec<HostPattern> = self.public.iter().filter_map(|host| host.parse().ok()).collect();
        let mut hosts = named_by(self.replacing_variables, self.replacing_text);
        // A setting may spell out the public registry, which needs its host for downloads too.
        if hosts.is_empty() || hosts.iter().any(|host| public.contains(host)) {
            hosts.extend(public);
        }
        hosts.extend(named_by(self.adding_variables, self.adding_text));
        hosts
    }
}

fn hosts_in(text: &str) -> Vec<HostPattern> {
    static ADDRESS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#"https?://[^\s"'<>,|)]+"#).ok());
    let host_of = |address: &str| {
        let url = Url::parse(address).ok()?;
        Destination::new(url.host_str()?, url.port_or_known_default()?).map(HostPattern::from)
    };
    ADDRESS.iter().flat_map(|address| address.find_iter(text)).filter_map(|found| host_of(found.as_str())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the file adds to the public registries, with `+`, and takes from them, with `-`.
    fn changes(file: &str, text: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let hosts = || -> Vec<String> {
            let settings = Registries::read(folder.path(), folder.path()).settings;
            let hosts = ECOSYSTEMS.iter().zip(&settings).flat_map(|(it, settings)| it.hosts(settings, |_| None));
            hosts.map(|host| host.to_string()).collect()
        };
        let (before, path) = (hosts(), folder.path().join(file));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        let mut after = hosts();
        after.dedup();
        let added = after.iter().filter(|host| !before.contains(host)).map(|host| format!("+{host}"));
        let removed = before.iter().filter(|host| !after.contains(host)).map(|host| format!("-{host}"));
        added.chain(removed).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn settings_replace_or_add_to_the_public_registries() {
        for (file, text, expected) in [
            (
                ".npmrc",
                "\u{feff}registry = https://me:pw@a.test:8443/npm/\r\n",
                "+a.test:8443 -registry.npmjs.org -registry.yarnpkg.com",
            ),
            (".npmrc", "# registry=https://old.test\n@me:registry=https://a.test\nproxy=http://p.test", "+a.test"),
            (".npmrc", "registry=https://registry.npmjs.org/", ""),
            (
                "pyproject.toml",
                "[project.urls]\nurl = 'https://home.test'\n[[tool.uv.index]]\nname = 'a'\nurl = 'https://a.test'\n[tool.x]\nurl = 'https://x.test'",
                "+a.test",
            ),
            ("requirements.txt", "--extra-index-url https://a.test/simple\nb @ https://b.test/b.zip", "+a.test"),
            (
                ".cargo/config.toml",
                "[source.m]\nregistry = 'sparse+https://a.test/'\n[registries]\nb = { index = 'https://b.test' }",
                "+a.test +b.test -index.crates.io -static.crates.io",
            ),
            (".config/go/env", "GOPROXY=https://a.test,https://b.test|direct", "+a.test +b.test -proxy.golang.org"),
            (
                "pom.xml",
                "<url>https://home.test</url><repositories>\n<url>https://a.test/m2</url>\n</repositories>",
                "+a.test",
            ),
            (
                "build.gradle.kts",
                "repositories { maven { url = uri(\"https://a.test\") } }\n// https://b.test",
                "+a.test",
            ),
        ] {
            assert_eq!(changes(file, text), expected, "{file}: {text}");
        }
    }
}
