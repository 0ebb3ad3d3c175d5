//! A client of the scripted model.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{Rejection, text};
use crate::{MODEL, Response};

pub(super) struct Upstream(pub String);

/// A step of the script, in no dialect.
#[derive(Default)]
pub(super) struct Played {
    pub parts: Vec<Part>,
    /// In Anthropic's words. `None` if the step has no end.
    pub stop: Option<String>,
    /// The kind and the message of an error inside the stream.
    pub error: Option<(String, String)>,
    /// Without the cached ones.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
}

pub(super) enum Part {
    Text(String),
    Thought(String),
    Call { id: String, tool: String, arguments: String },
}

impl Upstream {
    pub fn pass_on(&self, path: &str, body: &Value) -> Result<Response, Rejection> {
        Ok(Response::new(200, "text/event-stream", self.post(path, body)?))
    }

    pub fn events(&self, body: &Value) -> Result<Vec<Value>, Rejection> {
        let stream = self.post("/v1/messages", body)?;
        Ok(stream.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok()).collect())
    }

    pub fn next_step(&self) -> Result<Played, Rejection> {
        let request = json!({"model": MODEL, "max_tokens": 4096, "stream": true, "messages": [{"role": "user", "content": "Next"}]});
        let mut played = Played::default();
        for event in self.events(&request)? {
            let (block, delta) = (&event["content_block"], &event["delta"]);
            let owned = |value: &Value| text(value).to_owned();
            match text(&block["type"]) {
                "text" => played.parts.push(Part::Text(String::new())),
                "thinking" => played.parts.push(Part::Thought(String::new())),
                "tool_use" => {
                    played.parts.push(Part::Call {
                        id: owned(&block["id"]),
                        tool: owned(&block["name"]),
                        arguments: String::new(),
                    });
                }
                _ => {}
            }
            if let Some(Part::Text(so_far) | Part::Thought(so_far) | Part::Call { arguments: so_far, .. }) =
                played.parts.last_mut()
            {
                so_far.extend(["text", "thinking", "partial_json"].map(|field| text(&delta[field])));
            }
            if event["type"] == "error" {
                played.error = Some((owned(&event["error"]["type"]), owned(&event["error"]["message"])));
            }
            played.stop = delta["stop_reason"].as_str().map(str::to_owned).or(played.stop);
            played.input_tokens += event["message"]["usage"]["input_tokens"].as_u64().unwrap_or(0);
            played.cached_tokens += event["message"]["usage"]["cache_read_input_tokens"].as_u64().unwrap_or(0);
            played.output_tokens += event["usage"]["output_tokens"].as_u64().unwrap_or(0);
        }
        Ok(played)
    }

    fn post(&self, path: &str, body: &Value) -> Result<String, Rejection> {
        let mut stream = TcpStream::connect(self.0.trim_start_matches("http://")).unwrap();
        let body = body.to_string();
        write!(stream, "POST {path} HTTP/1.1\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
        let mut stream = BufReader::new(stream);
        let head: Vec<_> = (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let status = head[0].split(' ').nth(1).unwrap().parse().unwrap();
        let mut answer = Vec::new();
        if let Some(length) = head.iter().find_map(|line| line.strip_prefix("content-length: ")) {
            stream.take(length.parse().unwrap()).read_to_end(&mut answer).unwrap();
        } else {
            while let Some(size @ 1..) = next_chunk_size(&mut stream) {
                (&mut stream).take(size).read_to_end(&mut answer).unwrap();
            }
        }
        match status {
            200 => Ok(String::from_utf8(answer).unwrap()),
            _ => Err((status, text(&serde_json::from_slice::<Value>(&answer).unwrap()["error"]["message"]).to_owned())),
        }
    }
}

fn next_chunk_size(stream: &mut impl BufRead) -> Option<u64> {
    let line = stream.lines().map_while(Result::ok).find(|line| !line.is_empty())?;
    u64::from_str_radix(&line, 16).ok()
}
