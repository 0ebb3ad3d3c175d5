//! The form in which a file holds its text, so that an edit can keep it.

use std::borrow::Cow;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::{Error, Result};

/// Git looks this far for a zero byte too.
pub(crate) const SNIFF_BYTES: usize = 8000;
const MARK: &str = "\u{feff}";

/// A file's bytes as text: UTF-8, unless a byte-order mark says otherwise.
pub(crate) struct Decoded<'a> {
    /// Without the mark.
    pub text: Cow<'a, str>,
    pub encoding: &'static Encoding,
    /// Some bytes are not valid in that encoding, and U+FFFD stands for them.
    pub is_lossy: bool,
    has_mark: bool,
}

impl<'a> Decoded<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        let (text, encoding, is_lossy) = UTF_8.decode(bytes);
        Self { has_mark: encoding != UTF_8 || bytes.starts_with(MARK.as_bytes()), text, encoding, is_lossy }
    }

    /// Other text in the same form. The library decodes UTF-16, but does not encode it.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let text = if self.has_mark && !text.starts_with(MARK) { [MARK, text].concat() } else { text.to_owned() };
        match self.encoding {
            encoding if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            encoding if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        }
    }
}

/// Refuses what is not text. `path` is for the error.
pub(crate) fn decode<'a>(bytes: &'a [u8], path: &str) -> Result<Decoded<'a>> {
    match bytes {
        _ if is_pdf(bytes) => Err(Error::Pdf(path.to_owned())),
        _ if is_binary(bytes) => Err(Error::Binary(path.to_owned())),
        _ => Ok(Decoded::of(bytes)),
    }
}

/// Also refuses text that would not give the same bytes again.
pub(crate) fn decode_whole<'a>(bytes: &'a [u8], path: &str) -> Result<Decoded<'a>> {
    match decode(bytes, path)? {
        Decoded { is_lossy: true, encoding, .. } => {
            Err(Error::Undecodable { path: path.to_owned(), encoding: encoding.name() })
        }
        decoded => Ok(decoded),
    }
}

pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    Decoded::of(&bytes[..bytes.len().min(SNIFF_BYTES)]).text.contains('\0')
}

/// Many hold no zero byte, and pass for text.
pub fn is_pdf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"%PDF-")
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
