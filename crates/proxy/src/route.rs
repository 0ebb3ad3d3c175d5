//! Connecting to a destination that is open: directly, or through the user's own proxy.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::LazyLock;
use std::time::Duration;

use hyper::Uri;
use hyper::header::HeaderValue;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use signoff_protocol::Destination;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;
use tower_service::Service;
use url::Host;

use crate::Obstacle;

/// Shorter than package managers wait, so that the cause is ours to tell.
const CONNECT_TIME: Duration = Duration::from_secs(14);
/// For each of a host's addresses but the last, since a network may drop all of IPv6 in silence.
const ADDRESS_TIME: Duration = Duration::from_secs(2);
/// Behind a company's proxy, outside names often get no answer at all.
const LOOKUP_TIME_BEHIND_PROXY: Duration = Duration::from_secs(2);

static USERS_PROXY: LazyLock<Matcher> = LazyLock::new(Matcher::from_env);

type Failure = Box<dyn Error + Send + Sync>;

/// How a destination came to be open, from the least that it may lead to, to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trust {
    /// Whoever owns the domain chooses the address, so it must be a public one.
    Wildcard,
    /// Often in a private network. But a project's files name it, so it is never a cloud's metadata service.
    Registry,
    Named,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scheme {
    Http,
    Tunnel,
}

pub(crate) enum Connection {
    ToHost(TcpStream),
    /// To the user's proxy, which takes plain requests by their whole address, and with its login.
    ToProxy(TcpStream, Option<HeaderValue>),
}

pub(crate) async fn connect(destination: &Destination, scheme: Scheme, trust: Trust) -> Result<Connection, Obstacle> {
    let unreachable = |error: Failure| {
        let causes = std::iter::successors(Some(&*error as &dyn Error), |&error| error.source());
        Obstacle::Unreachable(destination.clone(), causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    };
    let name = if scheme == Scheme::Http { "http" } else { "https" };
    let uri = Uri::try_from(format!("{name}://{}:{}", destination.host, destination.port));
    let uri = uri.map_err(|error| unreachable(error.into()))?;
    let proxy = USERS_PROXY.intercept(&uri).filter(|_| !destination.is_loopback());

    let addresses = match (&proxy, trust) {
        (None, _) => addresses_of(destination, CONNECT_TIME).await.map_err(unreachable)?,
        (Some(_), Trust::Named) => Vec::new(),
        (Some(_), _) => addresses_of(destination, LOOKUP_TIME_BEHIND_PROXY).await.unwrap_or_default(),
    };
    if !addresses.iter().all(|address| trust.admits(address.ip())) {
        return Err(Obstacle::Private(destination.clone()));
    }
    let connect = async {
        match proxy {
            Some(proxy) => through(proxy, uri, scheme).await.map_err(|error| format!("your proxy: {error}").into()),
            // These are the addresses that were judged, so a second answer from DNS changes nothing.
            None => first_that_answers(&addresses).await.map(Connection::ToHost),
        }
    };
    timeout(CONNECT_TIME, connect).await.unwrap_or_else(|_| Err("it did not answer".into())).map_err(unreachable)
}

async fn addresses_of(destination: &Destination, limit: Duration) -> Result<Vec<SocketAddr>, Failure> {
    let addresses: Vec<IpAddr> = match &destination.host {
        Host::Ipv4(address) => vec![(*address).into()],
        Host::Ipv6(address) => vec![(*address).into()],
        Host::Domain(_) if destination.is_loopback() => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
        Host::Domain(name) => return Ok(timeout(limit, lookup_host((&**name, destination.port))).await??.collect()),
    };
    Ok(addresses.into_iter().map(|address| SocketAddr::new(address, destination.port)).collect())
}

async fn first_that_answers(addresses: &[SocketAddr]) -> Result<TcpStream, Failure> {
    let (last, others) = addresses.split_last().ok_or("it has no address")?;
    for address in others {
        if let Ok(Ok(stream)) = timeout(ADDRESS_TIME, TcpStream::connect(address)).await {
            return Ok(stream);
        }
    }
    Ok(TcpStream::connect(last).await?)
}

async fn through(proxy: Intercept, destination: Uri, scheme: Scheme) -> Result<Connection, Failure> {
    let (address, login, mut connector) = (proxy.uri().clone(), proxy.basic_auth().cloned(), HttpConnector::new());
    connector.enforce_http(false);
    let stream = match address.scheme_str().unwrap_or_default() {
        "http" if scheme == Scheme::Http => {
            return Ok(Connection::ToProxy(connector.call(address).await?.into_inner(), login));
        }
        "http" => login.into_iter().fold(Tunnel::new(address, connector), Tunnel::with_auth).call(destination).await?,
        "socks5" | "socks5h" => {
            let log_in =
                |socks: SocksV5<_>, (user, password): (&str, &str)| socks.with_auth(user.into(), password.into());
            proxy.raw_auth().into_iter().fold(SocksV5::new(address, connector), log_in).call(destination).await?
        }
        other => return Err(format!("it is {other}://, and only http:// and socks5:// can be gone through").into()),
    };
    Ok(Connection::ToHost(stream.into_inner()))
}

impl Trust {
    fn admits(self, address: IpAddr) -> bool {
        match (self, address.to_canonical()) {
            (Self::Named, _) => true,
            (Self::Registry, IpAddr::V4(address)) => !address.is_link_local(),
            (Self::Registry, IpAddr::V6(address)) => !address.is_unicast_link_local(),
            (Self::Wildcard, IpAddr::V4(address)) => is_public_v4(address),
            (Self::Wildcard, IpAddr::V6(address)) => match address.octets() {
                // NAT64 and 6to4 lead to the IPv4 address that they hold.
                [0, 0x64, 0xff, 0x9b, .., a, b, c, d] | [0x20, 2, a, b, c, d, ..] => is_public_v4([a, b, c, d].into()),
                [first, ..] => matches!(first, 0x20..=0x3f),
            },
        }
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    // "This network", the range that carriers and Tailscale share, protocol assignments, and multicast and above.
    let is_special = matches!(address.octets(), [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [224..=255, ..]);
    !(is_special || address.is_loopback() || address.is_private() || address.is_link_local())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_address_takes_its_own_trust() {
        let check = |least: Trust, addresses: &str| {
            for address in addresses.split(' ') {
                let mut all = [Trust::Wildcard, Trust::Registry, Trust::Named].into_iter();
                assert_eq!(all.find(|trust| trust.admits(address.parse().unwrap())), Some(least), "{address}");
            }
        };
        check(Trust::Wildcard, "203.0.113.7 172.32.0.1 2001:db8::1 64:ff9b::cb00:7107");
        check(Trust::Registry, "127.0.0.1 127.9.9.9 0.0.0.0 10.1.1.1 172.16.0.1 192.168.1.1 100.100.1.1 224.0.0.1");
        check(Trust::Registry, "::1 :: fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1::");
        check(Trust::Named, "169.254.1.1 ::ffff:169.254.1.1 fe80::1");
    }
}
