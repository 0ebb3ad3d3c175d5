//! The binary while it runs, and what it left when it ended.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::wait::comes_true;

#[derive(Debug)]
pub struct Run {
    /// 128 plus the signal, if one ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    pub(crate) rejections: Vec<String>,
}

impl Run {
    /// Asserts the exit code, and that the model had no cause to reject a request.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let Self { stdout, stderr, rejections, .. } = &self;
        assert!(
            self.code == code && rejections.is_empty(),
            "exit {}, expected {code}\n--- rejected: {rejections:?}\n--- stdout\n{stdout}\n--- stderr\n{stderr}",
            self.code
        );
        self
    }

    /// The output of `--json`.
    #[track_caller]
    pub fn events(&self) -> Vec<Value> {
        json_lines(&self.stdout)
    }

    #[track_caller]
    pub fn events_of(&self, kind: &str) -> Vec<Value> {
        of_type(&self.events(), kind)
    }

    /// The last event of that type.
    #[track_caller]
    pub fn event(&self, kind: &str) -> Value {
        let Some(event) = self.events_of(kind).pop() else { panic!("no `{kind}` in:\n{}{}", self.stdout, self.stderr) };
        event
    }
}

pub fn of_type(events: &[Value], kind: &str) -> Vec<Value> {
    events.iter().filter(|event| event["type"] == kind).cloned().collect()
}

#[track_caller]
pub(crate) fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
}

/// Killed when dropped.
pub struct Running {
    child: Child,
    stdout: Capture,
    stderr: Capture,
    lines_read: usize,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stdout, stderr) = (Capture::of(child.stdout.take().unwrap()), Capture::of(child.stderr.take().unwrap()));
        Self { child, stdout, stderr, lines_read: 0 }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn send(&mut self, line: &str) {
        self.send_bytes(format!("{line}\n").as_bytes());
    }

    pub(crate) fn send_bytes(&mut self, bytes: &[u8]) {
        // A program may end without reading its input.
        let _ = self.child.stdin.as_mut().expect("start it with `spawn_with_input`").write_all(bytes);
    }

    pub fn close_input(&mut self) {
        self.child.stdin = None;
    }

    /// The next line of stdout, without its newline.
    #[track_caller]
    pub fn next_line(&mut self) -> String {
        comes_true(|| self.stdout.reader.is_finished() || self.stdout.line(self.lines_read).is_some());
        let Some(line) = self.stdout.line(self.lines_read) else { panic!("no further line\n{}", self.output()) };
        self.lines_read += 1;
        line.trim_end_matches('\n').to_owned()
    }

    /// Reads on to the next event of that type.
    #[track_caller]
    pub fn wait_for(&mut self, kind: &str) -> Value {
        loop {
            if let Some(event) = of_type(&json_lines(&self.next_line()), kind).pop() {
                return event;
            }
        }
    }

    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    /// All that it has printed so far.
    pub fn stdout(&self) -> String {
        self.stdout.text()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    pub fn kill(mut self) -> Run {
        self.child.kill().unwrap();
        self.finish()
    }

    /// Closes the input and waits for the end.
    #[track_caller]
    pub fn finish(mut self) -> Run {
        self.close_input();
        let ended = comes_true(|| {
            self.child.try_wait().unwrap().is_some()
                && self.stdout.reader.is_finished()
                && self.stderr.reader.is_finished()
        });
        assert!(ended, "still running, or a child holds its output open\n{}", self.output());
        let status = self.child.wait().unwrap();
        let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap();
        Run { code, stdout: self.stdout.text(), stderr: self.stderr.text(), rejections: Vec::new() }
    }

    fn output(&self) -> String {
        format!("--- stdout\n{}\n--- stderr\n{}", self.stdout.text(), self.stderr.text())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A pipe, drained by a thread so that the program never blocks on it.
struct Capture {
    lines: Arc<Mutex<Vec<String>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn of(pipe: impl Read + Send + 'static) -> Self {
        let lines = Arc::<Mutex<Vec<String>>>::default();
        let filled = Arc::clone(&lines);
        let reader = thread::spawn(move || {
            let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
            while pipe.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
                filled.lock().unwrap().push(String::from_utf8_lossy(&line).into_owned());
                line.clear();
            }
        });
        Self { lines, reader }
    }

    fn line(&self, index: usize) -> Option<String> {
        self.lines.lock().unwrap().get(index).cloned()
    }

    fn text(&self) -> String {
        self.lines.lock().unwrap().concat()
    }
}
