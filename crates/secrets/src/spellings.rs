//! The forms in which a secret turns up in output: as it is, encoded, and cut short.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::judge::looks_random;

/// A piece this long of a random value is no accident.
const PIECE_BYTES: usize = 16;
/// Between the starts of pieces. Fewer than this many bytes show at a cut.
const PIECE_STEP: usize = 8;
/// The base64 of anything shorter turns up by chance.
const MIN_ENCODED_BYTES: usize = 8;
/// Each byte of a value costs a few states of the search, so longer ones are not looked for in base64.
const MAX_ENCODED_BYTES: usize = 256;

const IN_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const IN_PATH: &AsciiSet = &IN_COMPONENT.remove(b'/');
const IN_JAVASCRIPT: &AsciiSet = &IN_COMPONENT.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');

pub(crate) fn of(value: &str) -> Vec<String> {
    let mut spellings = vec![value.to_owned(), value.replace('/', "\\/"), value.replace("\\\"", "\"")];
    spellings.extend([IN_COMPONENT, IN_PATH, IN_JAVASCRIPT].map(|set| utf8_percent_encode(value, set).to_string()));
    spellings.push(utf8_percent_encode(value, IN_COMPONENT).to_string().replace("%20", "+"));
    spellings.extend(in_json(value));
    if looks_random(value) {
        spellings.extend(pieces(value));
    }
    if (MIN_ENCODED_BYTES..=MAX_ENCODED_BYTES).contains(&value.len()) {
        for encoded in in_base64(value) {
            // `base64` breaks its lines.
            spellings.extend(pieces(&encoded));
            spellings.extend([encoded.replace('+', "-").replace('/', "_"), encoded]);
        }
    }
    spellings.sort();
    spellings.dedup();
    spellings
}

/// Escaped as JavaScript does it, and as Python does.
fn in_json(value: &str) -> [String; 2] {
    let quoted = serde_json::Value::from(value).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    let unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    [escaped.to_owned(), escaped.encode_utf16().map(unit).collect()]
}

/// For each of the three places where it can start, the characters that depend on the value alone.
fn in_base64(value: &str) -> [String; 3] {
    [0, 1, 2].map(|offset: usize| {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0, 0][..offset], value.as_bytes()].concat());
        encoded[(offset * 8).div_ceil(6)..(offset + value.len()) * 8 / 6].to_owned()
    })
}

fn pieces(text: &str) -> impl Iterator<Item = String> {
    let last = text.len().saturating_sub(PIECE_BYTES);
    let starts = (0..last).step_by(PIECE_STEP).chain([last]);
    starts.filter_map(|start| Some(text.get(start..start + PIECE_BYTES)?.to_owned()))
}
