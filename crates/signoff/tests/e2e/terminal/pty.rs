//! The real binary in a pseudo-terminal, and the screen that a person would see.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use regex::Regex;
use signoff_testkit::{DEADLINE, Project, Signal, wait_until};

const FRAME_BEGIN: &[u8] = b"\x1b[?2026h";
const FRAME_END: &[u8] = b"\x1b[?2026l";

/// What differs from run to run, and what stands for it in a snapshot.
const VARYING: [(&str, &str); 7] = [
    (r"Signoff \d\S*", "Signoff VERSION"),
    (r"(sandbox )?(isolated|restricted)|no sandbox ·", "TIER"),
    (r"[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏]", "⠿"),
    (r"\b(\d+m )?\d+s\b", "Ns"),
    (r"\d+% ", "N% "),
    (r"[\d.]+k? tokens in, [\d.]+k? out", "N tokens in, N out"),
    (r"--resume \S+", "--resume ID"),
];

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    display: Arc<Mutex<Display>>,
}

struct Display {
    parser: vt100::Parser,
    received: Vec<u8>,
    parsed: usize,
}

impl Display {
    /// Like a terminal with synchronised output, never shows half a frame.
    fn receive(&mut self, bytes: &[u8]) {
        self.received.extend_from_slice(bytes);
        let pending = &self.received[self.parsed..];
        let last = |mark: &[u8]| pending.windows(mark.len()).rposition(|window| window == mark);
        let ready = last(FRAME_BEGIN).filter(|&begin| Some(begin) > last(FRAME_END)).unwrap_or(pending.len());
        self.parser.process(&pending[..ready]);
        self.parsed += ready;
    }
}

impl Terminal {
    /// 80 by 24, with the session open.
    pub fn open(project: &Project, args: &[&str]) -> Self {
        let terminal = Self::start(project, args, 80, 24);
        terminal.wait_for("% context");
        terminal
    }

    pub fn start(project: &Project, args: &[&str], cols: u16, rows: u16) -> Self {
        let pty = native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(project.binary());
        command.args(args);
        command.cwd(project.root());
        command.env_clear();
        command.env("TERM", "xterm-256color");
        // Like xterm, this emulator does not wrap its rows again when resized.
        command.env("XTERM_VERSION", "vt100");
        project.environment().into_iter().for_each(|(name, value)| command.env(name, value));
        let child = pty.slave.spawn_command(command).unwrap();

        let parser = vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 100_000);
        let display = Arc::new(Mutex::new(Display { parser, received: Vec::new(), parsed: 0 }));
        let (mut output, shared) = (pty.master.try_clone_reader().unwrap(), display.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(count @ 1..) = output.read(&mut buffer) {
                shared.lock().unwrap().receive(&buffer[..count]);
            }
        });
        Self { keyboard: pty.master.take_writer().unwrap(), master: pty.master, child, display }
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    pub fn enter(&mut self, text: &str) {
        self.press(&format!("{text}\r"));
    }

    pub fn paste(&mut self, text: &str) {
        self.press(&format!("\x1b[200~{text}\x1b[201~"));
    }

    /// Sends `text`, and waits until the turn has shown `ending` and is over.
    #[track_caller]
    pub fn converse(&mut self, text: &str, ending: &str) {
        self.enter(text);
        self.wait_until_idle(ending);
    }

    #[track_caller]
    pub fn answer(&mut self, title: &str, text: &str) {
        self.wait_for_dialog(title);
        self.enter(text);
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait(text, || self.text().contains(text));
    }

    #[track_caller]
    pub fn wait_until_idle(&self, text: &str) {
        self.wait_for(text);
        self.wait("the end of the turn", || !self.screen().contains("esc interrupts"));
    }

    /// A dialog lists its keys once it takes them.
    #[track_caller]
    pub fn wait_for_dialog(&self, title: &str) {
        self.wait(title, || self.screen().rsplit_once(title).is_some_and(|(_, below)| below.contains(" · esc ")));
    }

    #[track_caller]
    pub fn wait(&self, what: &str, condition: impl Fn() -> bool) {
        let start = Instant::now();
        while !condition() {
            assert!(start.elapsed() < DEADLINE, "timed out waiting for {what:?} in:\n{}", self.text());
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn screen(&self) -> String {
        self.display.lock().unwrap().parser.screen().contents()
    }

    /// The scrollback and the screen, as selecting them all would copy them.
    pub fn text(&self) -> String {
        let mut display = self.display.lock().unwrap();
        let screen = display.parser.screen_mut();
        let (rows, columns) = screen.size();
        screen.set_scrollback(usize::MAX);
        let mut text = String::new();
        for offset in (0..=screen.scrollback()).rev() {
            screen.set_scrollback(offset);
            for (row, line) in (0..if offset == 0 { rows.get() } else { 1 }).zip(screen.rows(0, columns.get())) {
                text += &if screen.row_wrapped(row) { line } else { format!("{}\n", line.trim_end()) };
            }
        }
        text.trim_end().to_owned()
    }

    pub fn snapshot(&self) -> String {
        let mask = |text: String, (pattern, mask): &(&str, &str)| {
            Regex::new(pattern).unwrap().replace_all(&text, *mask).into()
        };
        VARYING.iter().fold(self.text(), mask)
    }

    /// The cursor's row of text, and its column.
    pub fn cursor(&self) -> (String, u16) {
        let display = self.display.lock().unwrap();
        let screen = display.parser.screen();
        let (row, column) = screen.cursor_position();
        (screen.rows(0, screen.size().1.get()).nth(row.into()).unwrap(), column)
    }

    /// Everything that the program wrote, escape sequences included.
    pub fn received(&self) -> String {
        String::from_utf8_lossy(&self.display.lock().unwrap().received).into_owned()
    }

    pub fn resize(&self, cols: u16, rows: u16) {
        self.display.lock().unwrap().parser.screen_mut().set_size(rows.try_into().unwrap(), cols.try_into().unwrap());
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        let pid = rustix::process::Pid::from_raw(self.child.process_id().unwrap() as i32).unwrap();
        rustix::process::kill_process(pid, signal).unwrap();
    }

    /// Waits for the program to end, checks that it left the terminal usable, and returns its exit code.
    #[track_caller]
    pub fn finish(&mut self) -> u32 {
        wait_until("the program ends", || self.child.try_wait().unwrap().is_some());
        self.wait("the terminal's modes to be reset", || {
            let display = self.display.lock().unwrap();
            !display.parser.screen().bracketed_paste() && !display.parser.screen().hide_cursor()
        });
        let modes = format!("{:?}", self.master.get_termios().unwrap().local_flags);
        assert!(modes.contains("ICANON") && modes.contains("ECHO "), "still raw: {modes}");
        self.child.wait().unwrap().exit_code()
    }

    #[track_caller]
    pub fn leave(&mut self) {
        self.press("\x04");
        assert_eq!(self.finish(), 0);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
