//! A command's output in bounded memory and disk: a head, a tail, a saved file, and what has not been shown yet.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Decoder, UTF_8};
use signoff_protocol::Escapes;
use signoff_sandbox::Redactor;

/// Enough for a compiler's first error.
const HEAD_BYTES: usize = 4 << 10;
/// The verdict is at the end. With the head, about 4,000 tokens.
const TAIL_BYTES: usize = 12 << 10;
/// Nobody pages through more, and `yes` must not fill the disk.
const MAX_SAVED_BYTES: usize = 16 << 20;
/// For each session. Older output has long left the conversation.
const MAX_SAVED_FILES: usize = 32;
/// For each update of the live output: more than a screen holds.
const LIVE_BYTES: usize = 4 << 10;

pub(crate) struct Output {
    decoder: Decoder,
    escapes: Escapes,
    redactor: Redactor,
    /// Since the last excerpt.
    head: String,
    tail: String,
    length: usize,
    live: String,
    saved: Saved,
}

impl Output {
    pub fn new(folder: PathBuf, redactor: Redactor) -> Self {
        let (escapes, head, tail, live) = Default::default();
        let saved = Saved { folder, early: String::new(), file: None, length: 0 };
        Self {
            decoder: UTF_8.new_decoder_without_bom_handling(),
            escapes,
            redactor,
            head,
            tail,
            length: 0,
            live,
            saved,
        }
    }

    pub fn push(&mut self, bytes: &[u8], is_last: bool) {
        let mut text = String::with_capacity(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _ = self.decoder.decode_to_string(bytes, &mut text, is_last);
        // First, since a colour can split a secret.
        let text = self.escapes.strip(&text);
        let text = self.redactor.push(&text, is_last);
        self.keep(&text);
    }

    fn keep(&mut self, text: &str) {
        self.saved.push(text);
        self.length += text.len();

        let room = if self.tail.is_empty() { HEAD_BYTES - self.head.len() } else { 0 };
        let (head, tail) = text.split_at(text.floor_char_boundary(room));
        self.head += head;
        keep_end(&mut self.tail, tail, TAIL_BYTES);
        keep_end(&mut self.live, text, LIVE_BYTES);
    }

    pub fn take_live(&mut self) -> String {
        std::mem::take(&mut self.live)
    }

    pub fn take_excerpt(&mut self) -> String {
        let held = self.redactor.release();
        self.keep(&held);
        let excerpt = self.excerpt();
        (self.head, self.tail, self.length) = Default::default();
        excerpt
    }

    /// What came since an excerpt was last taken, with its middle left out if it is long.
    pub fn excerpt(&self) -> String {
        let (head, tail, length) = (&*self.head, &*self.tail, self.length);
        if length == head.len() + tail.len() {
            return [head, tail].concat();
        }
        // Cut at line ends, unless the lines are so long that little would be left.
        let head = head.rfind('\n').filter(|end| *end > HEAD_BYTES / 2).map_or(head, |end| &head[..=end]);
        let tail = tail.find('\n').filter(|end| *end < TAIL_BYTES / 2).map_or(tail, |end| &tail[end + 1..]);
        let line_end = if head.ends_with('\n') { "" } else { "\n" };
        format!("{head}{line_end}[{} bytes left out. {}]\n{tail}", length - head.len() - tail.len(), self.saved.note())
    }
}

fn keep_end(kept: &mut String, more: &str, limit: usize) {
    *kept += more;
    kept.drain(..kept.ceil_char_boundary(kept.len().saturating_sub(limit)));
}

struct Saved {
    folder: PathBuf,
    /// Everything so far, while it is too short to need a file.
    early: String,
    file: Option<io::Result<(File, PathBuf)>>,
    length: usize,
}

impl Saved {
    fn push(&mut self, text: &str) {
        self.early += &text[..text.floor_char_boundary(MAX_SAVED_BYTES.saturating_sub(self.length))];
        self.length += text.len();
        // The head may fall short of its limit by part of a character, and so may the tail.
        if self.length + 2 * char::MAX_LEN_UTF8 > HEAD_BYTES + TAIL_BYTES {
            let text = std::mem::take(&mut self.early);
            if let Ok((file, _)) = self.file.get_or_insert_with(|| create(&self.folder))
                && let Err(error) = file.write_all(text.as_bytes())
            {
                self.file = Some(Err(error));
            }
        }
    }

    fn note(&self) -> String {
        match &self.file {
            Some(Ok((_, path))) if self.length > MAX_SAVED_BYTES => {
                format!("The first {} MB of the output are in {}", MAX_SAVED_BYTES >> 20, path.display())
            }
            Some(Ok((_, path))) => format!("The whole output is in {}", path.display()),
            Some(Err(error)) => format!("The output could not be saved: {error}"),
            None => String::new(),
        }
    }
}

/// Numbered past those that are there, which a resumed conversation may still refer to.
fn create(folder: &Path) -> io::Result<(File, PathBuf)> {
    fs::create_dir_all(folder)?;
    let number = |entry: fs::DirEntry| entry.file_name().to_str()?.strip_suffix(".txt")?.parse::<usize>().ok();
    let path = |number: usize| folder.join(format!("{number}.txt"));
    let mut next = fs::read_dir(folder)?.flatten().filter_map(number).max().unwrap_or(0);
    loop {
        next += 1;
        let _ = fs::remove_file(path(next.saturating_sub(MAX_SAVED_FILES)));
        match File::create_new(path(next)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => return Ok((created?, path(next))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_split_between_reads_stays_whole() {
        let mut output = Output::new(PathBuf::new(), Redactor::default());
        "한\u{e9}".bytes().chain([0xff]).for_each(|byte| output.push(&[byte], false));
        assert_eq!(output.take_excerpt(), "한é\u{fffd}");
        assert_eq!(output.take_excerpt(), "");
    }

    #[test]
    fn only_the_latest_files_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        for _ in 0..MAX_SAVED_FILES + 2 {
            Output::new(folder.path().into(), Redactor::default()).push(&[b'x'; HEAD_BYTES + TAIL_BYTES + 1], true);
        }
        assert_eq!(fs::read_dir(&folder).unwrap().count(), MAX_SAVED_FILES);
        assert!(!folder.path().join("2.txt").exists() && folder.path().join("34.txt").exists());
    }
}
