//! A small HTTP/1.1 server on loopback. It is our own because tests need to stall and cut a response.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// Null if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

#[derive(Debug, Clone)]
pub struct Response {
    status: u16,
    pub(crate) headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }.header("content-type", content_type)
    }

    pub fn json(body: Value) -> Self {
        Self::new(200, "application/json", body.to_string())
    }

    pub fn text(body: &str) -> Self {
        Self::new(200, "text/plain; charset=utf-8", body)
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    fn head(&self, framing: &str) -> String {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        format!("HTTP/1.1 {} Scripted\r\n{headers}{framing}\r\n\r\n", self.status)
    }
}

/// Answers every request through one function, and records them.
pub struct Server {
    listener: Listener,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let recorded = Arc::clone(&requests);
        let listener = Listener::start(move |request, connection| {
            recorded.lock().unwrap().push(request.clone());
            connection.respond(&answer(&request))
        });
        Self { listener, requests }
    }

    pub fn url(&self) -> String {
        self.listener.url()
    }

    pub fn port(&self) -> u16 {
        self.listener.port
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

/// Gives each connection a thread, until it is dropped. A handler's error closes its connection.
pub(crate) struct Listener {
    port: u16,
    stopped: Arc<AtomicBool>,
}

impl Listener {
    pub fn start(handle: impl Fn(Request, &mut Connection) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let listener = Self { port: socket.local_addr().unwrap().port(), stopped: Arc::default() };
        let (handle, stopped) = (Arc::new(handle), Arc::clone(&listener.stopped));
        thread::spawn(move || {
            for stream in socket.incoming().flatten().take_while(|_| !stopped.load(SeqCst)) {
                let handle = Arc::clone(&handle);
                thread::spawn(move || -> io::Result<()> {
                    stream.set_nodelay(true)?;
                    let mut connection = Connection { stream: BufReader::new(stream), pending: String::new() };
                    loop {
                        handle(connection.next_request()?, &mut connection)?;
                    }
                });
            }
        });
        listener
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stopped.store(true, SeqCst);
        // Wakes the accepting thread, so that it sees the flag.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}

pub(crate) struct Connection {
    stream: BufReader<TcpStream>,
    pending: String,
}

impl Connection {
    fn next_request(&mut self) -> io::Result<Request> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            if self.stream.read_until(b'\n', &mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let target = parsed.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let header = |h: &httparse::Header| (h.name.to_ascii_lowercase(), String::from_utf8_lossy(h.value).into());
        let mut request = Request {
            method: parsed.method.unwrap_or_default().to_owned(),
            path: path.to_owned(),
            query: query.to_owned(),
            headers: parsed.headers.iter().map(header).collect(),
            body: Vec::new(),
        };
        request.body = vec![0; request.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0)];
        self.stream.read_exact(&mut request.body)?;
        Ok(request)
    }

    pub fn respond(&mut self, response: &Response) -> io::Result<()> {
        let head = response.head(&format!("content-length: {}", response.body.len()));
        self.stream.get_mut().write_all(&[head.as_bytes(), &response.body].concat())
    }

    /// Starts a chunked response with the status and headers of `response`. Nothing leaves until a flush.
    pub fn begin(&mut self, response: &Response) {
        self.pending = response.head("transfer-encoding: chunked");
    }

    pub fn chunk(&mut self, data: &str) {
        self.pending += &format!("{:x}\r\n{data}\r\n", data.len());
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.stream.get_mut().write_all(std::mem::take(&mut self.pending).as_bytes())
    }

    pub fn end(&mut self) -> io::Result<()> {
        self.chunk("");
        self.flush()
    }

    pub fn cut(&mut self) -> io::Result<()> {
        self.flush()?;
        self.stream.get_ref().shutdown(Shutdown::Both)
    }

    /// Says nothing more until the client leaves.
    pub fn stall(&mut self) -> io::Result<()> {
        self.flush()?;
        io::copy(&mut self.stream, &mut io::sink()).map(drop)
    }
}
