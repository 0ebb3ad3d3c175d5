//! The terminal UI, in a pseudo-terminal.

use std::io::{Read, Write};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, PtySize, native_pty_system};
use signoff_testkit::{Project, say};

use crate::measure::{cpu_ms, median, timed};
use crate::repository::project;

const IDLE: Duration = Duration::from_secs(3);

struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    screen: Box<dyn Read + Send>,
    keyboard: Box<dyn Write + Send>,
}

impl Terminal {
    /// Returns once the session is open, and its footer is drawn.
    fn open(project: &Project) -> Self {
        let pty = native_pty_system().openpty(PtySize { rows: 40, cols: 100, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(project.binary());
        command.cwd(project.root());
        command.env_clear();
        command.env("TERM", "xterm-256color");
        project.environment().into_iter().for_each(|(name, value)| command.env(name, value));
        let child = pty.slave.spawn_command(command).unwrap();
        let (screen, keyboard) = (pty.master.try_clone_reader().unwrap(), pty.master.take_writer().unwrap());
        let mut terminal = Self { child, screen, keyboard };
        terminal.read_until("% context");
        terminal
    }

    fn read_until(&mut self, text: &str) {
        let (mut recent, mut buffer) = (Vec::<u8>::new(), [0; 1 << 16]);
        while !recent.windows(text.len()).any(|window| window == text.as_bytes()) {
            recent.drain(..recent.len().saturating_sub(text.len()));
            let count = self.screen.read(&mut buffer).unwrap();
            assert!(count > 0, "it ended before showing {text}");
            recent.extend(&buffer[..count]);
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
    }
}

pub fn measure() {
    let project = project(50).provider_config("num_ctx = 9000000");
    let ready = median((0..21).map(|_| {
        let mut terminal = None;
        timed(|| terminal = Some(Terminal::open(&project)))
    }));

    let terminal = Terminal::open(&project);
    std::thread::sleep(Duration::from_millis(500));
    let used = || cpu_ms(terminal.child.process_id().unwrap());
    let before = used();
    std::thread::sleep(IDLE);
    let idle = used() - before;

    println!("| | |\n|---|---|\n| Ready for typing | {ready:.1} ms |");
    println!("| CPU time in {} idle seconds | {idle:.1} ms |", IDLE.as_secs());
    for lines in [500, 5_000] {
        println!("| A streamed reply of {lines} lines | {:.0} ms |", median((0..5).map(|_| stream(&project, lines))));
    }
}

/// Prose, lists and highlighted code in turn, a line or two to a delta.
fn stream(project: &Project, lines: usize) -> f64 {
    let block =
        "Some **bold** prose with `code`.\n\n- an item\n- another\n\n```rust\nfn main() {\n    run(1);\n}\n```\n";
    let reply = std::iter::repeat_n(block, lines / 10).fold(say("Start\n"), |reply, block| reply.say(block));
    project.model.push([reply.say("\nFINISHED\n")]);
    let mut terminal = Terminal::open(project);
    timed(|| {
        terminal.keyboard.write_all(b"Go\r").unwrap();
        terminal.read_until("FINISHED");
    })
}
