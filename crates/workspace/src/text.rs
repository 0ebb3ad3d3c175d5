//! The form in which a file holds its text, so that an edit can keep it.

use std::borrow::Cow;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8, UTF_16LE};

/// Git looks this far for a zero byte too.
pub(crate) const SNIFF_BYTES: usize = 8000;

/// The encoding that a file's byte-order mark names, if it has one.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Mark(Option<&'static Encoding>);

impl Mark {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Encoding::for_bom(bytes).map(|(encoding, _)| encoding))
    }

    pub fn is_utf16(self) -> bool {
        self.0.is_some_and(|encoding| encoding != UTF_8)
    }

    /// The text in `bytes`, without the mark. Bytes that are not UTF-8 stay as they are.
    pub fn strip(self, bytes: &[u8]) -> Cow<'_, [u8]> {
        if self.is_utf16() {
            return Cow::Owned(UTF_8.decode(bytes).0.into_owned().into_bytes());
        }
        Cow::Borrowed(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
    }

    /// The reverse of `strip`.
    pub fn apply(self, text: Vec<u8>) -> Vec<u8> {
        let Some(encoding) = self.0 else { return text };
        let marked = ["\u{feff}".as_bytes(), &text].concat();
        if encoding == UTF_8 {
            return marked;
        }
        let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        marked.to_str_lossy().encode_utf16().flat_map(order).collect()
    }
}

pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    !Mark::of(bytes).is_utf16() && bytes[..bytes.len().min(SNIFF_BYTES)].contains(&0)
}

/// Whether most lines end in CRLF.
pub(crate) fn uses_crlf(text: &[u8]) -> bool {
    text.find_iter("\r\n").count() * 2 > memchr::memchr_iter(b'\n', text).count()
}

/// The start of `line`, in at most `limit` characters, and whether that is all of it.
pub(crate) fn clip(line: &str, limit: usize) -> (&str, bool) {
    line.char_indices().nth(limit).map_or((line, true), |(end, _)| (&line[..end], false))
}

pub(crate) fn size_in_words(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} bytes"),
        1_000..1_000_000 => format!("{} KB", bytes / 1_000),
        1_000_000..1_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}
