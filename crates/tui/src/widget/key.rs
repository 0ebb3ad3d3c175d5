//! Key presses in a form that is pleasant to match on.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Char(char),
    Ctrl(char),
    Alt(char),
    Enter,
    NewLine,
    Tab,
    BackTab,
    Esc,
    Backspace,
    Delete,
    Left,
    Right,
    Up,
    Down,
    Home,
    End,
}

impl Key {
    /// Keys that mean the same are folded into one.
    pub fn from_event(event: KeyEvent) -> Option<Self> {
        let ctrl = event.modifiers.contains(KeyModifiers::CONTROL);
        let alt = event.modifiers.contains(KeyModifiers::ALT);
        Some(match event.code {
            KeyCode::Char(c) if ctrl => match c {
                'a' => Self::Home,
                'e' => Self::End,
                'h' => Self::Backspace,
                'j' => Self::NewLine,
                'n' => Self::Down,
                'p' => Self::Up,
                _ => Self::Ctrl(c),
            },
            KeyCode::Char(c) if alt => Self::Alt(c),
            KeyCode::Char(c) => Self::Char(c),
            KeyCode::Enter if event.modifiers.is_empty() => Self::Enter,
            KeyCode::Enter => Self::NewLine,
            KeyCode::Left if ctrl || alt => Self::Alt('b'),
            KeyCode::Right if ctrl || alt => Self::Alt('f'),
            KeyCode::Backspace if ctrl || alt => Self::Ctrl('w'),
            KeyCode::Tab => Self::Tab,
            KeyCode::BackTab => Self::BackTab,
            KeyCode::Esc => Self::Esc,
            KeyCode::Backspace => Self::Backspace,
            KeyCode::Delete => Self::Delete,
            KeyCode::Left => Self::Left,
            KeyCode::Right => Self::Right,
            KeyCode::Up => Self::Up,
            KeyCode::Down => Self::Down,
            KeyCode::Home => Self::Home,
            KeyCode::End => Self::End,
            _ => return None,
        })
    }
}
