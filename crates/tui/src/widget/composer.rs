//! Where messages are written: an editor with history, completion and pasted images.

use std::collections::VecDeque;
use std::path::Path;

use signoff_protocol::Image;

use super::completion::mention;
use super::{Completion, Editor, History, Key, MARKER, MARKER_WIDTH};
use crate::terminal::Frame;
use crate::text::Line;
use crate::text::style::ACCENT;

const IMAGE_EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];
/// As many as one message may hold.
const MAX_IMAGES: usize = 20;

#[derive(Default)]
pub struct Composer {
    pub editor: Editor,
    pub history: History,
    pub completion: Completion,
    /// The latest pasted images, by number. One goes with each message that holds its label, so it is edited,
    /// recalled and handed back as text is.
    images: VecDeque<(u32, Image)>,
}

impl Composer {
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
        self.completion = Completion::after(&self.editor);
    }

    /// Gives back text that could not be sent, ahead of whatever was typed since.
    pub fn restore(&mut self, text: &str) {
        let draft = self.editor.take();
        self.set(&if draft.is_empty() { text.to_owned() } else { format!("{text}\n{draft}") });
    }

    /// The same for a message whose images may have been attached elsewhere.
    pub fn restore_message(&mut self, text: &str, images: &[Image]) {
        let (labelled, mut text) = (self.images_in(text), text.to_owned());
        for image in images.iter().filter(|image| !labelled.contains(image)) {
            text += &format!(" {}", self.hold(image.clone()));
        }
        self.restore(text.trim_start());
    }

    pub fn paste(&mut self, text: &str) {
        match dropped_images(text) {
            Some(paths) => paths.iter().for_each(|path| self.insert_word(&mention(path))),
            None => self.editor.insert(text),
        }
    }

    pub fn paste_image(&mut self, image: Image) {
        let label = self.hold(image);
        self.insert_word(&label);
    }

    pub fn images_in(&self, text: &str) -> Vec<Image> {
        let labelled = self.images.iter().filter(|(number, _)| text.contains(&label(*number)));
        labelled.map(|(_, image)| image.clone()).collect()
    }

    /// Gives the image's label.
    fn hold(&mut self, image: Image) -> String {
        let number = self.images.back().map_or(1, |(last, _)| last + 1);
        self.images.push_back((number, image));
        self.images.drain(..self.images.len().saturating_sub(MAX_IMAGES));
        label(number)
    }

    fn insert_word(&mut self, word: &str) {
        let space = if self.editor.word().is_empty() { "" } else { " " };
        self.editor.insert(&format!("{space}{word} "));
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
        frame.add(self.completion.view(width, height), width);
        frame
    }
}

fn label(number: u32) -> String {
    format!("[image {number}]")
}

/// Dropping files on a terminal pastes their paths: bare, quoted for a shell, or as `file:` URLs.
fn dropped_images(pasted: &str) -> Option<Vec<String>> {
    let image = |word: &str| {
        let url = url::Url::parse(word).ok().filter(|url| url.scheme() == "file");
        let path = url.and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| Path::new(word).to_owned());
        let extension = path.extension()?;
        let is_image = IMAGE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && path.is_file();
        path.to_str().filter(|_| is_image).map(str::to_owned)
    };
    let quoted = || shlex::split(pasted)?.iter().map(|word| image(word)).collect::<Option<Vec<_>>>();
    image(pasted.trim()).map(|path| vec![path]).or_else(quoted).filter(|paths| !paths.is_empty())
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
        let url = format!("file://{}\r\n", path.replace(' ', "%20"));
        for pasted in [path.clone(), format!("'{path}' "), path.replace(' ', "\\ "), url] {
            let mut composer = typed("see");
            composer.paste(&pasted);
            assert_eq!(composer.editor.text(), format!("see @\"{path}\" "));
        }
        assert_eq!(dropped_images(&format!("'{path}' '{path}'")), Some(vec![path.clone(), path.clone()]));
        for text in ["missing.png", " ", &format!("open '{path}'")] {
            assert_eq!(dropped_images(text), None);
        }
    }

    #[test]
    fn an_image_goes_only_with_its_label() {
        let image = |base64: &str| Image { media_type: "image/png".into(), base64: base64.into() };
        let mut composer = typed("see");
        composer.paste_image(image("one"));
        assert_eq!(composer.submit().as_deref(), Some("see [image 1]"));
        assert_eq!(composer.images_in("see"), []);
        composer.restore_message("see [image 1]", &[image("one"), image("two")]);
        assert_eq!(composer.editor.text(), "see [image 1] [image 2]");
        assert_eq!(composer.images_in("[image 2]"), [image("two")]);
    }
}
