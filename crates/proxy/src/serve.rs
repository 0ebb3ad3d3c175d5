//! Speaking HTTP to a command. Each request is judged by itself, also on a connection that is kept alive.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode, Uri, client, server};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use signoff_protocol::Destination;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::route::{Connection, Scheme};
use crate::{Obstacle, Pass};

/// Each takes two of Signoff's descriptors, of which there may be only 1,024. Further ones wait.
const MAX_CONNECTIONS: usize = 256;
/// Accepting fails when descriptors run out, and trying again at once would only spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

type Answer = Response<Either<Incoming, Full<Bytes>>>;

/// One connection from a command.
struct Client {
    pass: Arc<Pass>,
    /// The far side of its requests, which ends with it.
    errands: Mutex<JoinSet<()>>,
}

impl Pass {
    /// Dropping the future closes every connection.
    pub async fn serve(self: Arc<Self>, listener: &TcpListener) -> Infallible {
        let mut clients = JoinSet::new();
        loop {
            if clients.len() == MAX_CONNECTIONS {
                clients.join_next().await;
            }
            match listener.accept().await {
                Ok((stream, _)) => {
                    _ = clients.spawn(Client { pass: self.clone(), errands: Mutex::default() }.run(stream))
                }
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            }
        }
    }
}

impl Client {
    async fn run(self, stream: TcpStream) {
        _ = stream.set_nodelay(true);
        let service = service_fn(|request| async { Ok::<_, Infallible>(self.answer(request).await) });
        let mut http = server::conn::http1::Builder::new();
        http.preserve_header_case(true).auto_date_header(false).half_close(true);
        _ = http.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
        // A tunnel only begins here.
        self.errands.into_inner().join_all().await;
    }

    async fn answer(&self, request: Request<Incoming>) -> Answer {
        let Some((destination, scheme)) = destination_of(&request) else {
            return refusal(StatusCode::BAD_REQUEST, "this is a proxy; it takes CONNECT, or a whole http:// address");
        };
        match self.pass.connect(&destination, scheme).await {
            Ok(Connection::ToHost(far)) if scheme == Scheme::Tunnel => self.tunnel(request, far),
            Ok(far) => self.forward(request, far).await.unwrap_or_else(|error| refusal(StatusCode::BAD_GATEWAY, error)),
            Err(obstacle @ Obstacle::Unreachable(..)) => refusal(StatusCode::BAD_GATEWAY, obstacle),
            Err(obstacle) => refusal(StatusCode::FORBIDDEN, obstacle),
        }
    }

    fn tunnel(&self, request: Request<Incoming>, mut far: TcpStream) -> Answer {
        self.spawn(async move {
            if let Ok(near) = hyper::upgrade::on(request).await {
                _ = far.set_nodelay(true);
                _ = tokio::io::copy_bidirectional(&mut TokioIo::new(near), &mut far).await;
            }
        });
        Response::new(Either::Right(Full::default()))
    }

    async fn forward(&self, mut request: Request<Incoming>, far: Connection) -> hyper::Result<Answer> {
        // A server that has many sites must be asked for the one that was judged.
        let site = request.uri().authority().and_then(|site| site.as_str().rsplit('@').next());
        let site = site.and_then(|site| HeaderValue::from_str(site).ok());
        request.headers_mut().extend(site.map(|site| (HOST, site)));
        request.headers_mut().remove(PROXY_AUTHORIZATION);
        request.headers_mut().remove("proxy-connection");
        let stream = match far {
            Connection::ToHost(stream) => {
                *request.uri_mut() = request.uri().path_and_query().cloned().map(Uri::from).unwrap_or_default();
                stream
            }
            Connection::ToProxy(stream, login) => {
                request.headers_mut().extend(login.map(|login| (PROXY_AUTHORIZATION, login)));
                stream
            }
        };
        let mut http = client::conn::http1::Builder::new();
        let (mut sender, connection) = http.preserve_header_case(true).handshake(TokioIo::new(stream)).await?;
        self.spawn(async move { _ = connection.await });
        Ok(sender.send_request(request).await?.map(Either::Left))
    }

    fn spawn(&self, errand: impl Future<Output = ()> + Send + 'static) {
        let mut errands = self.errands.lock();
        while errands.try_join_next().is_some() {}
        errands.spawn(errand);
    }
}

fn destination_of(request: &Request<Incoming>) -> Option<(Destination, Scheme)> {
    let uri = request.uri();
    let (port, scheme) = match uri.scheme_str() {
        None if request.method() == Method::CONNECT => (uri.port_u16()?, Scheme::Tunnel),
        Some("http") => (uri.port_u16().unwrap_or(80), Scheme::Http),
        _ => return None,
    };
    Some((Destination::new(uri.host()?, port)?, scheme))
}

fn refusal(status: StatusCode, why: impl std::fmt::Display) -> Answer {
    let mut answer = Response::new(Either::Right(Full::from(format!("Signoff's sandbox: {why}.\n"))));
    *answer.status_mut() = status;
    answer
}
