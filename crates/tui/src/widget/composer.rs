//! Where messages are written: an editor with history, and completion of `/commands` and `@files`.

use std::path::Path;

use super::{Editor, History, Item, Key, MARKER, MARKER_WIDTH, Menu};
use crate::terminal::Frame;
use crate::text::Line;
use crate::text::style::ACCENT;

const SUGGESTION_ROWS: usize = 7;
const IMAGE_EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];

#[derive(Default)]
pub struct Composer {
    pub editor: Editor,
    pub history: History,
    /// The word that is being completed.
    word: String,
    /// Each value replaces that word. While newer ones are fetched these stay on screen, but take no keys.
    suggestions: Option<Menu<String>>,
    is_current: bool,
}

/// Suggestions that the composer would like to be offered.
#[derive(Debug, PartialEq, Eq)]
pub enum Wanted {
    Commands,
    Files(String),
}

impl Composer {
    /// Call after input. Says what to fetch, if the word at the caret has changed.
    pub fn wanted(&mut self) -> Option<Wanted> {
        let word = self.editor.word();
        if word == self.word {
            return None;
        }
        self.word = word.to_owned();
        self.is_current = false;
        let is_command = word == self.editor.text() && word.rfind('/') == Some(0);
        let wanted = word.strip_prefix('@').map(|text| Wanted::Files(text.to_owned()));
        let wanted = wanted.or(is_command.then_some(Wanted::Commands));
        self.suggestions = self.suggestions.take().filter(|_| wanted.is_some());
        wanted
    }

    pub fn offer_commands(&mut self, commands: Vec<Item<String>>) {
        if self.word.starts_with('/') && self.word == self.editor.text() {
            let mut menu = Menu::new(commands);
            menu.filter(&self.word);
            (self.suggestions, self.is_current) = (Some(menu), true);
        }
    }

    pub fn offer_files(&mut self, text: &str, paths: Vec<String>) {
        if self.word.strip_prefix('@') == Some(text) {
            let items = paths.iter().map(|path| Item::new(path, "", mention(path)));
            (self.suggestions, self.is_current) = (Some(Menu::new(items.collect())), true);
        }
    }

    /// Returns whether the suggestions used up the key.
    pub fn complete(&mut self, key: Key) -> bool {
        let is_current = self.is_current && self.word == self.editor.word();
        let Some(menu) = self.suggestions.as_mut().filter(|_| is_current) else { return false };
        let Some(value) = menu.selected().map(|item| item.value.clone()) else { return false };
        match key {
            Key::Esc => {}
            Key::Enter if value == self.word => return false,
            Key::Tab | Key::Enter => {
                let space = if value.ends_with('/') { "" } else { " " };
                self.editor.replace_word(&format!("{value}{space}"));
            }
            _ => return menu.press(key),
        }
        self.suggestions = None;
        // Enter goes on to run a command.
        key != Key::Enter || !value.starts_with('/')
    }

    pub fn press(&mut self, key: Key, width: usize) {
        if self.editor.press(key, width) {
            return;
        }
        let recalled = match key {
            Key::Up => self.history.older(self.editor.text()),
            Key::Down => self.history.newer(),
            _ => None,
        };
        if let Some(text) = recalled {
            self.set(&text);
        }
    }

    /// Replaces the text, without suggesting anything for it.
    pub fn set(&mut self, text: &str) {
        self.editor.set(text);
        self.word = self.editor.word().to_owned();
        self.suggestions = None;
    }

    /// Gives back text that could not be sent, ahead of whatever was typed since.
    pub fn restore(&mut self, text: &str) {
        let draft = self.editor.take();
        self.set(&if draft.is_empty() { text.to_owned() } else { format!("{text}\n{draft}") });
    }

    pub fn paste(&mut self, text: &str) {
        match dropped_image(text) {
            Some(path) => {
                let space = if self.editor.word().is_empty() { "" } else { " " };
                self.editor.insert(&format!("{space}{} ", mention(&path)));
            }
            None => self.editor.insert(text),
        }
    }

    /// Enter: the message to send, unless a backslash asks for another line.
    pub fn submit(&mut self) -> Option<String> {
        if let Some(word) = self.editor.word().strip_suffix('\\') {
            self.editor.replace_word(&format!("{word}\n"));
            return None;
        }
        let text = self.editor.take().trim_start_matches('\n').trim_end().to_owned();
        self.set("");
        (!text.is_empty()).then_some(text).inspect(|text| self.history.add(text))
    }

    pub fn view(&self, placeholder: &str, width: usize, height: usize) -> Frame {
        let text_width = width.saturating_sub(MARKER_WIDTH).max(1);
        let mut frame = self.editor.view(Line::new(MARKER, ACCENT.bold()), placeholder, text_width, height.div_ceil(2));
        if let Some(menu) = &self.suggestions {
            frame.add(menu.view(true, width, SUGGESTION_ROWS.min(height.div_ceil(3))), width);
        }
        frame
    }
}

/// How a message names a file to attach.
fn mention(path: &str) -> String {
    if path.contains(char::is_whitespace) { format!("@\"{path}\"") } else { format!("@{path}") }
}

/// Dropping a file on a terminal pastes its path: bare, or quoted for a shell.
fn dropped_image(pasted: &str) -> Option<String> {
    let is_image = |path: &String| {
        let path = Path::new(path);
        let extension = path.extension().unwrap_or_default();
        IMAGE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && path.is_file()
    };
    let unquoted = shlex::split(pasted).filter(|words| words.len() == 1).into_iter().flatten();
    unquoted.chain([pasted.trim().to_owned()]).find(is_image)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(text: &str) -> Composer {
        let mut composer = Composer::default();
        composer.editor.insert(text);
        composer
    }

    #[test]
    fn only_a_leading_slash_or_an_at_sign_asks_for_suggestions() {
        assert_eq!(typed("/mo").wanted(), Some(Wanted::Commands));
        assert_eq!(typed("see @src/m").wanted(), Some(Wanted::Files("src/m".into())));
        for text in ["see /mo", "/usr/bin", "me@example.com"] {
            assert_eq!(typed(text).wanted(), None, "{text}");
        }
    }

    #[test]
    fn suggestions_for_an_earlier_word_take_no_keys() {
        let mut composer = typed("@a");
        composer.wanted();
        composer.offer_files("a", vec!["a b.txt".into()]);
        composer.editor.insert("x");
        assert!(!composer.complete(Key::Enter));
        composer.press(Key::Backspace, 80);
        assert!(composer.complete(Key::Enter));
        assert_eq!(composer.editor.text(), "@\"a b.txt\" ");
    }

    #[test]
    fn a_backslash_continues_the_message() {
        let mut composer = typed("one\\");
        assert_eq!(composer.submit(), None);
        composer.editor.insert("two ");
        assert_eq!(composer.submit().as_deref(), Some("one\ntwo"));
    }

    #[test]
    fn a_dropped_image_is_attached_however_the_terminal_quotes_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = format!("{}/a shot.PNG", folder.path().display());
        std::fs::write(&path, "").unwrap();
        for pasted in [path.clone(), format!("'{path}' "), path.replace(' ', "\\ ")] {
            let mut composer = typed("see");
            composer.paste(&pasted);
            assert_eq!(composer.editor.text(), format!("see @\"{path}\" "));
        }
        assert_eq!(dropped_image("missing.png"), None);
    }
}
