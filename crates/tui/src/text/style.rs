//! The few styles in use. They name the terminal's own colours, so light and dark themes both work.

use anstyle::{AnsiColor, Style};
use signoff_protocol::Mode;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = PLAIN.bold();
pub const DIM: Style = PLAIN.dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();

/// Warmer as the agent may do more.
pub fn of_mode(mode: Mode) -> Style {
    match mode {
        Mode::Discuss | Mode::Plan => ACCENT,
        Mode::Build | Mode::Draft | Mode::Ask | Mode::DontAsk => GOOD,
        Mode::AcceptEdits | Mode::Auto | Mode::Custom => CAUTION,
        Mode::Full => BAD,
    }
}
