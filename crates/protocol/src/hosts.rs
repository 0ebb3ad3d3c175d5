//! Hosts that commands may reach, as settings and plans name them.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use serde::Deserialize;
use url::Host;

/// Where a connection is to go.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Destination {
    pub host: Host,
    pub port: u16,
}

/// `example.org`, `*.example.org` or `*`. With `:PORT` it covers that port alone.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct HostPattern {
    name: Name,
    port: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Name {
    Exact(Host),
    /// Every name that ends so, with the leading dot.
    Suffix(String),
    Any,
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a host. Write it as example.org, example.org:8443 or *.example.org, with no path")]
pub struct BadHost(String);

impl Destination {
    pub fn new(host: &str, port: u16) -> Option<Self> {
        Some(Self { host: parse_host(host)?, port })
    }

    /// By its name alone, with nothing looked up.
    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.host)
    }
}

impl HostPattern {
    pub const ANY: Self = Self { name: Name::Any, port: None };

    pub fn covers(&self, destination: &Destination) -> bool {
        let covers_name = match (&self.name, &destination.host) {
            (Name::Exact(own), host) => own == host || (is_loopback(own) && is_loopback(host)),
            (Name::Suffix(suffix), Host::Domain(name)) => name.ends_with(suffix),
            (Name::Suffix(_), _) => false,
            (Name::Any, _) => true,
        };
        covers_name && self.port.is_none_or(|port| port == destination.port)
    }

    pub fn is_wildcard(&self) -> bool {
        !matches!(self.name, Name::Exact(_))
    }

    pub fn is_loopback(&self) -> bool {
        matches!(&self.name, Name::Exact(host) if is_loopback(host))
    }

    /// The one destination that it covers at this port, if it is no wildcard.
    pub fn at_port(&self, port: u16) -> Option<Destination> {
        let Name::Exact(host) = &self.name else { return None };
        Some(Destination { host: host.clone(), port }).filter(|destination| self.covers(destination))
    }

    pub fn port(&self) -> Option<u16> {
        self.port
    }
}

/// The web's own two ports go without saying, as they do in an address.
impl From<Destination> for HostPattern {
    fn from(destination: Destination) -> Self {
        let is_usual = [80, 443].contains(&destination.port) && !destination.is_loopback();
        Self { name: Name::Exact(destination.host), port: (!is_usual).then_some(destination.port) }
    }
}

impl FromStr for HostPattern {
    type Err = BadHost;

    fn from_str(text: &str) -> Result<Self, BadHost> {
        let parse = || {
            // People paste a site's address.
            let bare = text.trim().trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('/');
            let (name, port) = match bare.rsplit_once(':').filter(|_| !bare.ends_with(']')) {
                Some((name, port)) => (name, Some(port.parse().ok().filter(|port| *port != 0)?)),
                None => (bare, None),
            };
            let name = match name.strip_prefix("*.").map(parse_host) {
                Some(Some(Host::Domain(parent))) => Name::Suffix(format!(".{parent}")),
                Some(_) => return None,
                None if name == "*" => Name::Any,
                None => Name::Exact(parse_host(name)?),
            };
            Some(Self { name, port })
        };
        parse().ok_or_else(|| BadHost(text.to_owned()))
    }
}

impl TryFrom<String> for HostPattern {
    type Error = BadHost;

    fn try_from(text: String) -> Result<Self, BadHost> {
        text.parse()
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Name::Exact(host) => write!(f, "{host}"),
            Name::Suffix(suffix) => write!(f, "*{suffix}"),
            Name::Any => f.write_str("*"),
        }?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        HostPattern::from(self.clone()).fmt(f)
    }
}

/// Gives each host one spelling: lower case, ASCII, no final dot, and `0x7f.1` as the address that it is.
fn parse_host(text: &str) -> Option<Host> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    Host::parse(text.trim_end_matches('.')).ok().filter(|host| match host {
        Host::Domain(name) => name.bytes().all(is_plain) && !name.split('.').any(str::is_empty),
        _ => true,
    })
}

fn is_loopback(host: &Host) -> bool {
    match host {
        Host::Domain(name) => name == "localhost" || name.ends_with(".localhost"),
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => IpAddr::V6(*address).to_canonical().is_loopback(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_what_it_names_however_that_is_spelt() {
        for (pattern, host, port, is_covered) in [
            ("example.org", "EXAMPLE.org.", 8443, true),
            ("example.org", "a.example.org", 443, false),
            ("example.test:8443", "example.test", 8443, true),
            ("example.test:8443", "example.test", 443, false),
            ("*.example.org", "a.b.example.org", 443, true),
            ("*.example.org", "example.org", 443, false),
            ("*.example.org", "badexample.org", 443, false),
            ("*.example.org", "a.example.org.bad.test", 443, false),
            (" https://Bücher.example/ ", "xn--bcher-kva.example", 443, true),
            ("localhost:3000", "0x7f.1", 3000, true),
            ("[::1]:3000", "localhost", 3001, false),
            ("[2001:db8::1]", "[2001:db8:0::1]", 80, true),
        ] {
            let destination = Destination::new(host, port).unwrap();
            assert_eq!(pattern.parse::<HostPattern>().unwrap().covers(&destination), is_covered, "{pattern} {host}");
        }
    }

    #[test]
    fn what_is_no_host_is_refused() {
        for text in ["", "a.test/path", "a*.test", "a.*.test", "*.10.0.0.1", "a.test:0", "a.test:x", "a b", ".a.test"] {
            assert!(text.parse::<HostPattern>().is_err(), "{text}");
        }
    }
}
