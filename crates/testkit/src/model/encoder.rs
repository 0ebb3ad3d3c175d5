//! What each dialect's way of writing a reply is made of.

use serde_json::Value;

use crate::http::Connection;

/// One dialect's way of writing a reply. Each method adds whole frames to the connection.
pub(super) trait Encoder {
    fn begin(&mut self, _out: &mut Connection, _usage: Usage) {}
    fn keep_alive(&mut self, out: &mut Connection) {
        out.chunk(": keep-alive\n\n");
    }
    fn text(&mut self, out: &mut Connection, text: &str);
    fn reasoning(&mut self, out: &mut Connection, text: &str);
    fn call(&mut self, out: &mut Connection, id: &str, tool: &str, arguments: &str);
    fn error(&mut self, out: &mut Connection, kind: &str, message: &str);
    fn end(&mut self, out: &mut Connection, stop: Stop, usage: Usage);
}

#[derive(Clone, Copy)]
pub(super) enum Stop<'a> {
    Finished,
    Calls,
    Length,
    Other(&'a str),
}

#[derive(Clone, Copy)]
pub(super) struct Usage {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

/// Deltas: short enough that any sentence is split, and few enough that a long file stays quick.
pub(super) fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    let size = (text.len() / 64).max(16);
    std::iter::from_fn(move || {
        let (piece, rest) = text.split_at(text.floor_char_boundary(size));
        text = rest;
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

/// A server-sent event named after its `type`.
pub(super) fn event(out: &mut Connection, data: Value) {
    out.chunk(&format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap()));
}
