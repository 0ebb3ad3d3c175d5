//! A question that takes the composer's place: some choices, and a field to type in.
//!
//! Only Enter answers, so no stray letter can grant anything.

use super::{Completion, Editor, Item, Key, MARKER, MARKER_WIDTH, Menu};
use crate::terminal::Frame;
use crate::text::Line;
use crate::text::style::{ACCENT, BOLD};
use crate::view;

const YES: [&str; 9] = ["y", "yes", "yep", "ok", "okay", "approve", "approved", "go ahead", "lgtm"];
const NO: [&str; 3] = ["n", "no", "nope"];
const MAX_CHOICE_ROWS: usize = 10;

#[derive(Debug, PartialEq, Eq)]
pub enum Choice<T> {
    Chose(T),
    Typed(String),
    Cancelled,
}

/// What the field is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    /// Narrows the choices.
    Search,
    /// Names a choice, and nothing else.
    Name,
    /// Names a choice, or is itself the answer, which Enter will do this with.
    Text(&'static str),
    Secret,
}

pub struct Dialog {
    title: String,
    labels: Vec<String>,
    menu: Menu<usize>,
    /// The choice that is selected at the start.
    first: usize,
    editor: Editor,
    completion: Completion,
    field: Field,
    placeholder: &'static str,
    /// What Esc does.
    escape: &'static str,
    is_request: bool,
    /// The choices that a typed "yes" and "no" stand for.
    yes: Option<usize>,
    no: Option<usize>,
    shortcut: Option<Shortcut>,
}

/// A key that takes a choice which grants nothing.
struct Shortcut {
    key: Key,
    /// The key's name, and what it is for.
    hint: (&'static str, &'static str),
    choice: usize,
}

impl Dialog {
    /// A few numbered choices.
    pub fn new(title: impl ToString) -> Self {
        Self {
            title: title.to_string(),
            labels: Vec::new(),
            menu: Menu::new(Vec::new()),
            first: 0,
            editor: Editor::default(),
            completion: Completion::default(),
            field: Field::Name,
            placeholder: "",
            escape: "cancel",
            is_request: false,
            yes: None,
            no: None,
            shortcut: None,
        }
    }

    /// A list of any length.
    pub fn search(title: impl ToString) -> Self {
        Self { field: Field::Search, placeholder: "Type to search", ..Self::new(title) }
    }

    pub fn secret(title: impl ToString, placeholder: &'static str) -> Self {
        Self { field: Field::Secret, placeholder, ..Self::new(title) }
    }

    /// Takes any text as an answer too. `effect` is what Enter then does.
    pub fn or_text(self, placeholder: &'static str, effect: &'static str) -> Self {
        Self { field: Field::Text(effect), placeholder, ..self }
    }

    /// Marks a dialog that the user did not open.
    pub fn request(self, escape: &'static str) -> Self {
        Self { is_request: true, escape, ..self }
    }

    pub fn yes_and_no(self, yes: usize, no: Option<usize>) -> Self {
        Self { yes: Some(yes), no, ..self }
    }

    pub fn selecting(self, first: usize) -> Self {
        Self { first, ..self }
    }

    pub fn holding(mut self, text: &str) -> Self {
        self.editor.set(text);
        self.completion = Completion::after(&self.editor);
        self
    }

    pub fn with_shortcut(self, key: Key, hint: (&'static str, &'static str), choice: usize) -> Self {
        Self { shortcut: Some(Shortcut { key, hint, choice }), ..self }
    }

    /// What is typed at a request goes to the model or runs as a command, so it is completed as a message is.
    pub fn completion(&mut self) -> Option<(&mut Completion, &Editor)> {
        self.is_request.then_some((&mut self.completion, &self.editor))
    }

    /// Sets the choices, and returns their values, which [`Choice::Chose`] indexes.
    pub fn offer<T>(&mut self, items: Vec<Item<T>>) -> Vec<T> {
        self.labels = items.iter().map(|item| item.label.clone()).collect();
        let shown = items.iter().enumerate().map(|(index, item)| {
            let number = if self.is_numbered() { format!("{} ", index + 1) } else { String::new() };
            Item::new(number + &item.label, &item.detail, index)
        });
        self.menu = Menu::new(shown.collect());
        self.follow_text();
        if self.editor.is_empty() {
            self.menu.select(self.first);
        }
        items.into_iter().map(|item| item.value).collect()
    }

    pub fn is_request(&self) -> bool {
        self.is_request
    }

    pub fn takes_text(&self) -> bool {
        matches!(self.field, Field::Text(_))
    }

    pub fn text(&self) -> &str {
        self.editor.text()
    }

    pub fn paste(&mut self, text: &str) {
        self.editor.insert(text);
        self.follow_text();
    }

    pub fn press(&mut self, key: Key, width: usize) -> Option<Choice<usize>> {
        if self.completion.press(&mut self.editor, key) {
            self.follow_text();
            return None;
        }
        if let Some(shortcut) = self.shortcut.as_ref().filter(|it| it.key == key && self.editor.is_empty()) {
            return Some(Choice::Chose(shortcut.choice));
        }
        match key {
            Key::Ctrl('c') if !self.editor.is_empty() => self.editor.kill_all(),
            Key::Esc | Key::Ctrl('c') => return Some(Choice::Cancelled),
            Key::Enter if self.is_choosing() => return self.menu.selected().map(|item| Choice::Chose(item.value)),
            Key::Enter if self.field == Field::Name => return None,
            Key::Enter => return Some(Choice::Typed(self.editor.take().trim().to_owned())),
            Key::Up | Key::Down if self.is_choosing() => {
                if self.field != Field::Search {
                    self.editor.take();
                }
                self.menu.press(key);
                return None;
            }
            _ if self.editor.press(key, width) => {}
            _ => return None,
        }
        self.follow_text();
        None
    }

    fn follow_text(&mut self) {
        if self.field == Field::Search {
            self.menu.filter(self.editor.text());
        } else {
            // Feedback that began with "3" and was then deleted must not leave the third choice selected.
            self.menu.select(self.named().unwrap_or(self.first));
        }
    }

    /// The choice that the text names by its label, its number, or a yes or no.
    fn named(&self) -> Option<usize> {
        let text = self.editor.text().trim().trim_end_matches(['.', '!']).to_lowercase();
        let by_label = self.labels.iter().position(|label| label.to_lowercase() == text);
        let by_number = text.parse().ok().and_then(|number: usize| number.checked_sub(1));
        let by_number = by_number.filter(|&index| index < self.labels.len());
        let by_word = self.yes.filter(|_| YES.contains(&&*text)).or(self.no.filter(|_| NO.contains(&&*text)));
        by_label.or(by_number.filter(|_| self.is_numbered())).or(by_word)
    }

    /// Among choices that are themselves numbers, a typed number means itself.
    fn is_numbered(&self) -> bool {
        self.field != Field::Search && !self.labels.iter().any(|label| label.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// Whether Enter would take the selected choice.
    fn is_choosing(&self) -> bool {
        self.field == Field::Search || self.editor.text().trim().is_empty() || self.named().is_some()
    }

    pub fn heading(&self) -> Option<Line> {
        (!self.title.is_empty()).then(|| Line::default().and_prose(&self.title, BOLD))
    }

    /// Until it `has_keys`, the dialog shows neither its selection nor its keys.
    pub fn view(&self, has_keys: bool, width: usize, height: usize) -> Frame {
        let mut frame = Frame::default();
        frame.add(self.heading(), width);
        let choice_rows = MAX_CHOICE_ROWS.min(height.div_ceil(2));
        frame.add(self.menu.view(has_keys && self.is_choosing(), width, choice_rows), width);

        let mut masked = Editor::default();
        let editor = if self.field == Field::Secret {
            masked.insert(&"•".repeat(self.editor.text().chars().count()));
            &masked
        } else {
            &self.editor
        };
        let text_width = width.saturating_sub(MARKER_WIDTH).max(1);
        let marker = Line::new(MARKER, ACCENT.bold());
        frame.add_with_caret(editor.view(marker, self.placeholder, text_width, height.div_ceil(4)));
        frame.add(self.completion.view(width, height), width);

        let mut keys = match self.field {
            Field::Text(effect) if self.labels.is_empty() || !self.is_choosing() => vec![("enter", effect)],
            Field::Secret => vec![("enter", "save")],
            Field::Name if !self.is_choosing() => vec![("ctrl+u", "clear, then choose")],
            _ => vec![("↑↓", "choose"), ("enter", "confirm")],
        };
        keys.extend(self.shortcut.iter().filter(|_| self.editor.is_empty()).map(|shortcut| shortcut.hint));
        keys.push(("esc", self.escape));
        frame.add([if has_keys { view::keys(&keys) } else { Line::default() }], width);
        frame
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(mut dialog: Dialog, keys: &str, expected: Option<Choice<usize>>) {
        dialog.offer(["Allow", "Always", "Refuse"].map(|label| Item::new(label, "", ())).into());
        let key = |c| match c {
            '↓' => Key::Down,
            '⌫' => Key::Backspace,
            c => Key::Char(c),
        };
        assert!(keys.chars().all(|c| dialog.press(key(c), 80).is_none()), "only Enter answers");
        assert_eq!(dialog.press(Key::Enter, 80), expected);
    }

    #[test]
    fn text_names_a_choice_or_is_the_answer() {
        let dialog = || Dialog::new("").or_text("", "").yes_and_no(0, Some(2));
        for (keys, index) in [("", 0), ("Yes! ", 0), ("2", 1), ("↓", 1), ("↓y", 0), ("no", 2), ("2↓", 2), ("2x⌫⌫", 0)]
        {
            check(dialog(), keys, Some(Choice::Chose(index)));
        }
        for text in ["yes, but add a test", "2 files", "7", "0"] {
            check(dialog(), text, Some(Choice::Typed(text.into())));
        }
    }

    #[test]
    fn a_number_among_numbers_is_itself() {
        let mut dialog = Dialog::new("").or_text("", "");
        dialog.offer(["2", "4", "8"].map(|label| Item::new(label, "", ())).into());
        dialog.paste("3");
        assert_eq!(dialog.press(Key::Enter, 80), Some(Choice::Typed("3".into())));
        dialog.paste("2");
        assert_eq!(dialog.press(Key::Enter, 80), Some(Choice::Chose(0)));
    }

    #[test]
    fn text_that_fits_no_choice_chooses_none() {
        check(Dialog::new(""), "what", None);
        check(Dialog::search(""), "what", None);
        check(Dialog::search(""), "ref", Some(Choice::Chose(2)));
    }
}
