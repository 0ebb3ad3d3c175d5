//! Reading a file of any size through a bounded window.

use std::borrow::Cow;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};
use signoff_protocol::{Place, counted};

use crate::text::{SNIFF_BYTES, clip, decode, is_binary, is_pdf, size_in_words};
use crate::{Error, Result, Workspace};

/// Most source files fit.
const MAX_LINES: u64 = 2_000;
/// Longer lines are data, not code.
const MAX_LINE_CHARS: usize = 2_000;
/// The most that is ever loaded, hashed or skipped in one go.
pub(crate) const MAX_WHOLE_BYTES: u64 = 64_000_000;
/// More than a camera or a screenshot makes. An image is scaled down before a model gets it.
const MAX_IMAGE_BYTES: u64 = 32_000_000;
/// Room within the caller's budget for the closing notes.
const NOTE_BYTES: usize = 300;
/// How alike a name must be, from 0 to 1, to be offered for one that does not exist.
const MIN_LIKENESS: f64 = 0.85;

#[derive(Debug, Clone, Copy)]
pub struct Window {
    /// Counted from 1.
    pub start_line: Option<u64>,
    pub max_lines: Option<u64>,
    pub max_bytes: usize,
}

#[derive(Debug)]
pub struct Reading {
    pub content: Content,
    pub fingerprint: Fingerprint,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Content {
    /// Numbered lines, and notes in square brackets.
    Text(String),
    Image {
        media_type: &'static str,
        bytes: Vec<u8>,
    },
}

/// Stands for a file's content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint(pub(crate) [u8; 32]);

impl Fingerprint {
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    pub fn to_hex(self) -> String {
        blake3::Hash::from(self.0).to_string()
    }

    pub fn from_hex(hex: &str) -> Option<Self> {
        blake3::Hash::from_hex(hex).ok().map(|hash| Self(hash.into()))
    }

    /// For content that is too large to read: it changes whenever the file is written.
    pub(crate) fn of_stamp(metadata: &Metadata) -> Self {
        Self::of(format!("\0{} {} {}", metadata.len(), metadata.mtime(), metadata.mtime_nsec()).as_bytes())
    }

    fn of_file(file: &mut File, metadata: &Metadata) -> io::Result<Self> {
        if metadata.len() > MAX_WHOLE_BYTES {
            return Ok(Self::of_stamp(metadata));
        }
        let hash = blake3::Hasher::new().update_reader(file.take(MAX_WHOLE_BYTES))?.finalize();
        file.rewind()?;
        Ok(Self(hash.into()))
    }
}

impl std::fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        blake3::Hash::from(self.0).fmt(f)
    }
}

/// Opens `path` without following a link that took its place, and without waiting if it became a pipe.
pub(crate) fn open_plain(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

impl Workspace {
    pub fn read(&self, place: &Place, window: Window) -> Result<Reading> {
        let (file, metadata) = self.open_file(place)?;
        read(file, &metadata, window).map_err(Error::io("read", self.display(&place.named)))
    }

    /// The whole text, with LF line ends.
    pub fn read_text(&self, place: &Place) -> Result<(String, Fingerprint)> {
        let bytes = self.read_whole(place)?;
        let decoded = decode(&bytes, &self.display(&place.named))?;
        Ok((decoded.text.replace("\r\n", "\n"), Fingerprint::of(&bytes)))
    }

    /// The hash of a file's content, or `None` if it cannot be read.
    pub fn hash(&self, path: impl AsRef<Path>) -> Option<String> {
        let (mut file, metadata) = self.open_file(&self.resolve(path)).ok()?;
        Some(Fingerprint::of_file(&mut file, &metadata).ok()?.to_string())
    }

    pub(crate) fn read_whole(&self, place: &Place) -> Result<Vec<u8>> {
        let path = self.display(&place.named);
        let (file, metadata) = self.open_file(place)?;
        if metadata.len() > MAX_WHOLE_BYTES {
            return Err(Error::TooLarge { path, megabytes: MAX_WHOLE_BYTES / 1_000_000 });
        }
        read_at_most(file, MAX_WHOLE_BYTES).map_err(Error::io("read", path))
    }

    pub(crate) fn metadata(&self, place: &Place) -> Result<Metadata> {
        let path = self.display(&place.named);
        self.reach(&place.real).and_then(|real| real.metadata()).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => Error::Missing { path, nearest: self.nearest_sibling(&place.named) },
            _ => Error::io("read", path)(cause),
        })
    }

    fn open_file(&self, place: &Place) -> Result<(File, Metadata)> {
        let path = self.display(&place.named);
        match self.metadata(place)? {
            metadata if metadata.is_dir() => Err(Error::Folder(path)),
            metadata if !metadata.is_file() => Err(Error::Special(path)),
            metadata => Ok((self.open_real(&place.real).map_err(Error::io("read", path))?, metadata)),
        }
    }

    pub(crate) fn open_real(&self, real: &Path) -> io::Result<File> {
        open_plain(&self.reach(real)?)
    }

    fn nearest_sibling(&self, path: &Path) -> Option<String> {
        let wanted = path.file_name()?.to_string_lossy().to_lowercase();
        let folder = self.reach(path.parent()?).ok()?;
        let siblings = fs::read_dir(&*folder).ok()?.flatten().take(crate::walk::MAX_FILES);
        let scored = siblings.map(|entry| {
            let name = entry.file_name();
            (strsim::jaro_winkler(&wanted, &name.to_string_lossy().to_lowercase()), path.with_file_name(name))
        });
        let alike = scored.filter(|(score, sibling)| *score >= MIN_LIKENESS && sibling != path);
        let (_, nearest) = alike.max_by(|a, b| a.0.total_cmp(&b.0).then_with(|| b.1.cmp(&a.1)))?;
        Some(self.display(&nearest))
    }
}

pub(crate) fn read_at_most(from: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(limit.min(SNIFF_BYTES as u64) as usize);
    from.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read(mut file: File, metadata: &Metadata, window: Window) -> io::Result<Reading> {
    // Taken first, so that a save in between makes a later write refuse, and not succeed.
    let fingerprint = Fingerprint::of_file(&mut file, metadata)?;
    let head = read_at_most(&mut file, SNIFF_BYTES as u64)?;
    file.rewind()?;
    let size = size_in_words(metadata.len());
    let content = match image_type(&head) {
        Some(media_type) if metadata.len() <= MAX_IMAGE_BYTES => {
            Content::Image { media_type, bytes: read_at_most(file, MAX_IMAGE_BYTES)? }
        }
        Some(media_type) => Content::Text(format!(
            "[An image ({media_type}) of {size}. Scale a copy down to {} to see it.]",
            size_in_words(MAX_IMAGE_BYTES)
        )),
        None if is_pdf(&head) => Content::Text(format!(
            "[A PDF of {size}; it has no lines to show. A command such as `pdftotext -layout FILE -` gives its text.]"
        )),
        None if is_binary(&head) => Content::Text(format!("[A binary file of {size}; it has no lines to show.]")),
        None => {
            let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
            Content::Text(numbered(BufReader::with_capacity(1 << 16, decoded), window, &size)?)
        }
    };
    Ok(Reading { content, fingerprint })
}

fn image_type(head: &[u8]) -> Option<&'static str> {
    match head {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

fn numbered(mut reader: impl BufRead, window: Window, size: &str) -> io::Result<String> {
    let first = window.start_line.unwrap_or(1).max(1);
    let end = first.saturating_add(window.max_lines.unwrap_or(MAX_LINES).clamp(1, MAX_LINES));
    let budget = window.max_bytes.saturating_sub(NOTE_BYTES);
    let line_chars = MAX_LINE_CHARS.min(budget / 4).max(1);

    let mut number = 1;
    while number < first && reader.skip_until(b'\n')? > 0 {
        number += 1;
    }
    let (mut text, mut bytes, mut any_cut, mut skippable) = (String::new(), Vec::new(), false, MAX_WHOLE_BYTES);
    let mut any_lossy = false;
    let more = loop {
        bytes.clear();
        // A character takes at most four bytes.
        if reader.by_ref().take(4 * line_chars as u64 + 8).read_until(b'\n', &mut bytes)? == 0 {
            break false;
        }
        let decoded = String::from_utf8_lossy(&bytes);
        let (line, whole) = clip(decoded.trim_end_matches(['\r', '\n']), line_chars);
        let is_lossy = line.contains(char::REPLACEMENT_CHARACTER) && matches!(decoded, Cow::Owned(_));
        let line = format!("{number}\t{line}{}\n", if whole { "" } else { "…" });
        if number == end || (number > first && text.len() + line.len() > budget) {
            break true;
        }
        text += &line;
        any_cut |= !whole;
        any_lossy |= is_lossy;
        number += 1;
        if !bytes.ends_with(b"\n") {
            skippable -= reader.by_ref().take(skippable).skip_until(b'\n')? as u64;
            if skippable == 0 {
                break true;
            }
        }
    };

    if text.is_empty() {
        return Ok(match number - 1 {
            0 => "[The file is empty.]".to_owned(),
            lines => format!("[There is no line {first}: the file has {}.]", counted(lines as usize, "line")),
        });
    }
    if any_lossy {
        text += "[The file is not UTF-8: \u{fffd} stands for other bytes, and only its ASCII text can be edited.]\n";
    }
    if any_cut {
        text += &format!("[Lines that end in … were cut at {line_chars} characters; grep finds text within them.]\n");
    }
    if more {
        text += &format!("[Lines {first}-{} of a file of {size}. Continue with start_line={number}.]\n", number - 1);
    }
    Ok(text)
}
