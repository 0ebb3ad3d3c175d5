//! `signoff serve`, and a person at its WebSocket who answers what it asks.

use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use crate::{DEADLINE, Project, Running};

/// Killed when dropped.
pub struct Served {
    pub port: u16,
    pub token: String,
    pub process: Running,
}

impl Project {
    #[track_caller]
    pub fn serve(&self, flags: &[&str]) -> Served {
        let mut process = self.spawn(&[&["serve"], flags].concat());
        let address = process.next_line();
        let (port, token) = address.strip_prefix("http://127.0.0.1:").unwrap().split_once("/?token=").unwrap();
        Served { port: port.parse().unwrap(), token: token.to_owned(), process }
    }
}

impl Served {
    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// The first command opens a new session.
    pub fn connect(&self) -> Client {
        self.open("")
    }

    /// `session` is an id or `latest`. The events that follow `after` are replayed.
    pub fn join(&self, session: &str, after: u64) -> Client {
        self.open(&format!("&session={session}&after={after}"))
    }

    fn open(&self, parameters: &str) -> Client {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        stream.set_nodelay(true).unwrap();
        let address = format!("ws://127.0.0.1:{}/ws?token={}{parameters}", self.port, self.token);
        Client { socket: tungstenite::client(address, stream).unwrap().0, events: Vec::new(), passed: 0, last_id: 0 }
    }
}

pub struct Client {
    socket: WebSocket<TcpStream>,
    /// Every frame but the answers to `command` and `query`.
    events: Vec<Value>,
    /// How many of them the waits have gone past.
    passed: usize,
    last_id: u64,
}

impl Client {
    /// Sends any frame, without waiting.
    pub fn send(&mut self, frame: impl ToString) {
        self.socket.send(Message::text(frame.to_string())).unwrap();
    }

    #[track_caller]
    pub fn say(&mut self, text: &str) {
        self.command(json!({"type": "user_message", "text": text})).unwrap();
    }

    /// Waits until the command is accepted, or gives the refusal.
    #[track_caller]
    pub fn command(&mut self, command: Value) -> Result<(), Value> {
        let answer = self.ask(command);
        if answer["type"] == "accepted" { Ok(()) } else { Err(answer) }
    }

    /// The reply, or the refusal.
    #[track_caller]
    pub fn query(&mut self, mut query: Value) -> Value {
        query["type"] = "query".into();
        self.ask(query)
    }

    /// Sends any frame, and waits for its answer.
    #[track_caller]
    pub fn ask(&mut self, mut frame: Value) -> Value {
        self.last_id += 1;
        frame["id"] = self.last_id.into();
        self.send(frame);
        loop {
            match self.receive() {
                answer if answer["id"] == self.last_id => return answer,
                event => self.events.push(event),
            }
        }
    }

    /// The next event of that type that no earlier wait has passed.
    #[track_caller]
    pub fn until(&mut self, kind: &str) -> Value {
        self.until_match(|event| event["type"] == kind)
    }

    #[track_caller]
    pub fn until_match(&mut self, mut is_wanted: impl FnMut(&Value) -> bool) -> Value {
        loop {
            if self.passed == self.events.len() {
                let event = self.receive();
                self.events.push(event);
            }
            let event = &self.events[self.passed];
            self.passed += 1;
            if is_wanted(event) {
                return event.clone();
            }
        }
    }

    #[track_caller]
    pub fn finish(&mut self) -> Value {
        self.until("turn_finished")
    }

    /// Waits for the next `approval_requested`, answers it, and returns it.
    #[track_caller]
    pub fn answer(&mut self, answer: &str) -> Value {
        self.answer_with(json!({"answer": answer}))
    }

    #[track_caller]
    pub fn answer_with(&mut self, response: Value) -> Value {
        self.respond("approval_requested", "approval_response", response)
    }

    /// Waits for the next `plan_proposed`, approves it, and returns it.
    #[track_caller]
    pub fn approve(&mut self) -> Value {
        self.answer_plan(json!({"approved": true}))
    }

    #[track_caller]
    pub fn answer_plan(&mut self, response: Value) -> Value {
        self.respond("plan_proposed", "plan_response", response)
    }

    #[track_caller]
    fn respond(&mut self, request_type: &str, response_type: &str, mut response: Value) -> Value {
        let request = self.until(request_type);
        response["type"] = response_type.into();
        response["request_id"] = request["request_id"].clone();
        self.command(response).unwrap();
        request
    }

    /// Every event received so far.
    pub fn events(&self) -> &[Value] {
        &self.events
    }

    pub fn of(&self, kind: &str) -> Vec<&Value> {
        self.events.iter().filter(|event| event["type"] == kind).collect()
    }

    #[track_caller]
    pub fn session_id(&self) -> String {
        let started = self.of("session_started").pop().expect("no session has started");
        started["session_id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn receive(&mut self) -> Value {
        loop {
            match self.socket.read() {
                Ok(Message::Text(text)) => return serde_json::from_str(&text).unwrap(),
                Ok(_) => {}
                // A read with a timeout is not restarted after a signal.
                Err(tungstenite::Error::Io(error)) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Err(error) => {
                    let seen: String =
                        self.events.iter().map(|event| format!("{:.400}\n", event.to_string())).collect();
                    panic!("no further frame ({error}) after:\n{seen}");
                }
            }
        }
    }
}
