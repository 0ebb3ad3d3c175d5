//! Completing `/commands` and `@files` in an editor.

use super::{Editor, Item, Key, Menu};
use crate::text::Line;

const SUGGESTION_ROWS: usize = 7;

#[derive(Default)]
pub struct Completion {
    /// The word that is being completed.
    word: String,
    /// Each value replaces that word. While newer ones are fetched these stay on screen, but take no keys.
    suggestions: Option<Menu<String>>,
    is_current: bool,
}

/// Suggestions that are to be fetched.
#[derive(Debug, PartialEq, Eq)]
pub enum Wanted {
    Commands,
    Files(String),
}

impl Completion {
    /// Suggests nothing for the text that `editor` already holds.
    pub fn after(editor: &Editor) -> Self {
        Self { word: editor.word().to_owned(), ..Self::default() }
    }

    /// Call after input. Says what to fetch, if the word at the caret has changed.
    pub fn wanted(&mut self, editor: &Editor) -> Option<Wanted> {
        let word = editor.word();
        if word == self.word {
            return None;
        }
        self.word = word.to_owned();
        self.is_current = false;
        let is_command = word == editor.text() && word.rfind('/') == Some(0);
        let wanted = word.strip_prefix('@').map(|text| Wanted::Files(text.to_owned()));
        let wanted = wanted.or(is_command.then_some(Wanted::Commands));
        self.suggestions = self.suggestions.take().filter(|_| wanted.is_some());
        wanted
    }

    pub fn offer_commands(&mut self, editor: &Editor, commands: Vec<Item<String>>) {
        if self.word.starts_with('/') && self.word == editor.text() {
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
    pub fn press(&mut self, editor: &mut Editor, key: Key) -> bool {
        let is_current = self.is_current && self.word == editor.word();
        let Some(menu) = self.suggestions.as_mut().filter(|_| is_current) else { return false };
        let Some(value) = menu.selected().map(|item| item.value.clone()) else { return false };
        match key {
            Key::Esc => {}
            Key::Enter if value == self.word => return false,
            Key::Tab | Key::Enter => {
                let space = if value.ends_with('/') { "" } else { " " };
                editor.replace_word(&format!("{value}{space}"));
            }
            _ => return menu.press(key),
        }
        self.suggestions = None;
        // Enter goes on to run a command.
        key != Key::Enter || !value.starts_with('/')
    }

    pub fn view(&self, width: usize, height: usize) -> Vec<Line> {
        let rows = SUGGESTION_ROWS.min(height.div_ceil(3));
        self.suggestions.iter().flat_map(|menu| menu.view(true, width, rows)).collect()
    }
}

/// How a message names a file to attach.
pub fn mention(path: &str) -> String {
    if path.contains(char::is_whitespace) { format!("@\"{path}\"") } else { format!("@{path}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(text: &str) -> Editor {
        let mut editor = Editor::default();
        editor.insert(text);
        editor
    }

    #[test]
    fn only_a_leading_slash_or_an_at_sign_asks_for_suggestions() {
        let wanted = |text| Completion::default().wanted(&typed(text));
        assert_eq!(wanted("/mo"), Some(Wanted::Commands));
        assert_eq!(wanted("see @src/m"), Some(Wanted::Files("src/m".into())));
        for text in ["see /mo", "/usr/bin", "me@example.com"] {
            assert_eq!(wanted(text), None, "{text}");
        }
    }

    #[test]
    fn suggestions_for_an_earlier_word_take_no_keys() {
        let (mut completion, mut editor) = (Completion::default(), typed("@a"));
        completion.wanted(&editor);
        completion.offer_files("a", vec!["a b.txt".into()]);
        editor.insert("x");
        assert!(!completion.press(&mut editor, Key::Enter));
        editor.press(Key::Backspace, 80);
        assert!(completion.press(&mut editor, Key::Enter));
        assert_eq!(editor.text(), "@\"a b.txt\" ");
    }
}
