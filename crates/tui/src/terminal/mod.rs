//! The real terminal: taken while the interface runs, and given back however it ends.

mod input;
mod screen;

use std::io::{self, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use rustix::process::{Signal, kill_current_process_group};

pub use input::Keyboard;
pub use screen::{Frame, Screen, Size};

use crate::text::Line;

/// Bracketed paste, focus reports, and unambiguous keys (for Shift+Enter). A terminal ignores those that it lacks.
const MODES_ON: &str = "\x1b[?2004h\x1b[?1004h\x1b[>1u";
const MODES_OFF: &str = "\x1b[<u\x1b[?1004l\x1b[?2004l\x1b[?2026l\x1b[?25h";
/// For terminals that report no size, such as a serial line.
const FALLBACK_SIZE: Size = Size { columns: 80, rows: 24 };

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    screen: Screen,
}

impl Terminal {
    pub fn take() -> io::Result<Self> {
        static PANIC_HOOK: Once = Once::new();
        PANIC_HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                if give_back() {
                    let _ = write("\r\n\x1b[J");
                }
                report(panic);
            }));
        });
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let reflows = !is_set("XTERM_VERSION") && std::env::var("TERM").as_deref() != Ok("linux");
        let terminal = Self { screen: Screen::new(!is_set("NO_COLOR"), reflows) };
        take_over()?;
        Ok(terminal)
    }

    /// False once a panic, on any thread, has given the terminal back.
    pub fn is_ours(&self) -> bool {
        TAKEN.load(Ordering::SeqCst)
    }

    pub fn size(&self) -> Size {
        let reported = crossterm::terminal::window_size().ok().filter(|size| size.columns > 0 && size.rows > 0);
        reported.map_or(FALLBACK_SIZE, |size| Size { columns: size.columns.into(), rows: size.rows.into() })
    }

    pub fn draw(&mut self, finished: &[Line], frame: Frame, size: Size) -> io::Result<()> {
        write(&self.screen.draw(finished, frame, size))
    }

    /// Rings the bell, and posts a desktop notification where the terminal has them.
    pub fn notify(&self, text: &'static str) -> io::Result<()> {
        write(&format!("\x1b]9;{text}\x1b\\\x07"))
    }

    pub fn clear(&mut self) -> io::Result<()> {
        self.draw(&[], Frame::default(), self.size())?;
        write("\x1b[H\x1b[2J")
    }

    /// Lets `other` use the terminal in its ordinary state.
    pub async fn lend<T>(&mut self, other: impl Future<Output = T>) -> io::Result<T> {
        self.draw(&[], Frame::default(), self.size())?;
        give_back();
        let result = other.await;
        take_over()?;
        Ok(result)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

/// Stops the process, as Ctrl+Z does outside raw mode, and returns once it is continued.
pub async fn suspend() -> io::Result<()> {
    Ok(kill_current_process_group(Signal::TSTP)?)
}

/// Has the user edit `text` in their own editor.
pub async fn edit(text: &str) -> io::Result<String> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let editor = variable("VISUAL").or_else(|| variable("EDITOR")).unwrap_or_else(|| "vi".into());
    let file = tempfile::Builder::new().prefix("signoff-").suffix(".md").tempfile()?;
    std::fs::write(file.path(), text)?;
    let mut shell = tokio::process::Command::new("/bin/sh");
    let status = shell.arg("-c").arg(format!("{editor} \"$1\"")).arg("sh").arg(file.path()).status().await?;
    if !status.success() {
        return Err(io::Error::other(format!("`{editor}` failed ({status}); set EDITOR to choose another editor")));
    }
    Ok(encoding_rs::UTF_8.decode(&std::fs::read(file.path())?).0.into_owned())
}

fn take_over() -> io::Result<()> {
    enable_raw_mode()?;
    TAKEN.store(true, Ordering::SeqCst);
    write(MODES_ON)
}

/// Returns whether the terminal was taken. Failures are ignored: the terminal may be gone.
fn give_back() -> bool {
    let taken = TAKEN.swap(false, Ordering::SeqCst);
    if taken {
        let _ = write(MODES_OFF);
        let _ = disable_raw_mode();
    }
    taken
}

fn write(bytes: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes.as_bytes())?;
    stdout.flush()
}
