//! Keys and pastes from the terminal.

use std::io;

use crossterm::event::{Event, EventStream, KeyCode, KeyEventKind, KeyModifiers};
use futures_util::StreamExt;
use futures_util::stream::ReadyChunks;

/// Events taken at once, so that a burst is drawn once.
const BURST: usize = 16_384;
/// Nobody types this many lines between two reads, so such a burst is a paste that the terminal did not mark.
const PASTED_LINES: usize = 3;

/// Reads the terminal for as long as it exists, so it must be dropped before another program does.
pub struct Keyboard(ReadyChunks<EventStream>);

impl Keyboard {
    pub fn new() -> Self {
        Self(EventStream::new().ready_chunks(BURST))
    }

    pub async fn next(&mut self) -> io::Result<Vec<Event>> {
        let burst = self.0.next().await.ok_or(io::ErrorKind::UnexpectedEof)?;
        wake_reader();
        let mut events = burst.into_iter().collect::<io::Result<Vec<_>>>()?;
        events.retain(|event| !matches!(event, Event::Key(key) if key.kind == KeyEventKind::Release));
        Ok(unmarked_paste(&events).map_or(events, |text| vec![Event::Paste(text)]))
    }
}

/// crossterm is told of input only as it arrives, and loses that news when a resize comes with it. Setting the
/// terminal's modes to what they are makes the kernel tell it again.
fn wake_reader() {
    use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
    if rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|waiting| waiting > 0) {
        _ = tcgetattr(io::stdin()).and_then(|modes| tcsetattr(io::stdin(), OptionalActions::Now, &modes));
    }
}

fn unmarked_paste(events: &[Event]) -> Option<String> {
    let character = |event: &Event| match event.as_key_event().map(|key| (key.code, key.modifiers))? {
        (KeyCode::Enter, _) => Some('\r'),
        (KeyCode::Char('j'), KeyModifiers::CONTROL) => Some('\n'),
        (KeyCode::Tab, _) => Some('\t'),
        (KeyCode::Char(c), KeyModifiers::NONE | KeyModifiers::SHIFT) => Some(c),
        _ => None,
    };
    let text: String = events.iter().map(character).collect::<Option<_>>()?;
    (text.split(['\r', '\n']).filter(|line| !line.is_empty()).count() >= PASTED_LINES).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(burst: &str) -> Option<String> {
        let key = |c| Event::Key(if c == '\r' { KeyCode::Enter } else { KeyCode::Char(c) }.into());
        unmarked_paste(&burst.chars().map(key).collect::<Vec<_>>())
    }

    #[test]
    fn many_lines_at_once_are_a_paste_but_fast_typing_is_not() {
        assert_eq!(check("a\rb\rc\r").as_deref(), Some("a\rb\rc\r"));
        assert_eq!(check("hello\r"), None);
        assert_eq!(check("\r\r\r"), None);
    }
}
