//! Two ways to a server on loopback: through a SOCKS proxy, and through TLS. Each leads to that one server only.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

/// How long a relay listens to one side before it turns to the other.
const TURN: Duration = Duration::from_millis(5);

/// A SOCKS5 proxy that wants a login, and names rather than addresses.
pub struct Socks {
    pub port: u16,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Socks {
    pub fn before(url: &str) -> Self {
        let asked = Arc::<Mutex<Vec<String>>>::default();
        let noted = Arc::clone(&asked);
        let port = relay(url, move |mut client| {
            let wish = greet(&mut client)?;
            noted.lock().unwrap().push(wish);
            client.set_read_timeout(Some(TURN))?;
            Ok(client)
        });
        Self { port, asked }
    }

    /// `USER:PASSWORD@HOST:PORT` for each connection.
    pub fn asked(&self) -> Vec<String> {
        self.asked.lock().unwrap().clone()
    }
}

fn greet(client: &mut TcpStream) -> io::Result<String> {
    assert_eq!(take(client, 1)?, [5]);
    assert!(counted(client)?.as_bytes().contains(&2), "the client offers no login");
    client.write_all(&[5, 2])?;
    take(client, 1)?;
    let (user, password) = (counted(client)?, counted(client)?);
    client.write_all(&[1, 0])?;
    assert_eq!(take(client, 4)?, [5, 1, 0, 3], "the client must ask to connect to a name");
    let (host, port) = (counted(client)?, take(client, 2)?);
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    Ok(format!("{user}:{password}@{host}:{}", u16::from_be_bytes([port[0], port[1]])))
}

fn take(client: &mut TcpStream, count: u8) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count.into()];
    client.read_exact(&mut bytes).map(|()| bytes)
}

fn counted(client: &mut TcpStream) -> io::Result<String> {
    let count = take(client, 1)?[0];
    Ok(String::from_utf8_lossy(&take(client, count)?).into_owned())
}

pub struct Tls {
    pub url: String,
    /// For `SSL_CERT_FILE`.
    pub certificate: PathBuf,
}

impl Tls {
    /// Its key and certificate are made in `folder`.
    pub fn before(url: &str, folder: &Path) -> Self {
        let arguments = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=tests \
                         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
        let made = Command::new("openssl").args(arguments.split(' ')).current_dir(folder).output().unwrap();
        assert!(made.status.success(), "{made:?}");
        let certificate = folder.join("certificate.pem");
        let chain = vec![CertificateDer::from_pem_file(&certificate).unwrap()];
        let key = PrivateKeyDer::from_pem_file(folder.join("key.pem")).unwrap();
        #[expect(deprecated, reason = "`ring` is the provider that the workspace builds")]
        let config = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = Arc::new(config.with_single_cert(chain, key).unwrap());
        let port = relay(url, move |client| {
            client.set_read_timeout(Some(TURN))?;
            Ok(StreamOwned::new(ServerConnection::new(Arc::clone(&config)).unwrap(), client))
        });
        Self { url: format!("https://127.0.0.1:{port}"), certificate }
    }
}

/// Listens for as long as the test program runs, and returns the port.
fn relay<C: Read + Write>(url: &str, open: impl Fn(TcpStream) -> io::Result<C> + Send + Sync + 'static) -> u16 {
    let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = socket.local_addr().unwrap().port();
    let (target, open) = (url.trim_start_matches("http://").to_owned(), Arc::new(open));
    thread::spawn(move || {
        for client in socket.incoming().flatten() {
            let (target, open) = (target.clone(), Arc::clone(&open));
            thread::spawn(move || -> io::Result<()> {
                let (mut client, mut server) = (open(client)?, TcpStream::connect(target)?);
                server.set_read_timeout(Some(TURN))?;
                loop {
                    pass(&mut client, &mut server)?;
                    pass(&mut server, &mut client)?;
                }
            });
        }
    });
    port
}

fn pass(from: &mut impl Read, to: &mut impl Write) -> io::Result<()> {
    let mut buffer = [0; 16 << 10];
    match from.read(&mut buffer) {
        Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
        Ok(count) => to.write_all(&buffer[..count]).and_then(|()| to.flush()),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(()),
        Err(error) => Err(error),
    }
}
