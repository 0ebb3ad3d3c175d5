//! The decoders against real servers' replies, however those are split or damaged.

use std::path::Path;
use std::sync::LazyLock;

use futures_util::FutureExt;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::json;
use signoff_protocol::{Part, calls_of, text_of};

use super::*;
use crate::dialect::Outgoing;
use crate::json::text;
use crate::profile::Profile;
use crate::{Progress, Request};

struct Capture {
    expected: Value,
    body: Vec<u8>,
}

static CAPTURES: LazyLock<Vec<Capture>> = LazyLock::new(|| {
    let read = |name: &str| std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/wire").join(name)).unwrap();
    let capture = |expected: Value| Capture { body: read(text(&expected["file"])), expected };
    serde_json::Deserializer::from_slice(&read("expected.ndjson"))
        .into_iter()
        .map(|row| capture(row.unwrap()))
        .collect()
});

impl Capture {
    /// What `chunks` decode to, in the form of `expected`.
    fn decode<'a>(&self, chunks: impl IntoIterator<Item = &'a [u8]>) -> Value {
        let (file, status, limit) = (text(&self.expected["file"]), &self.expected["status"], &self.expected["limit"]);
        let dialect = match file.split('-').nth(1).unwrap() {
            "messages" => Dialect::Anthropic,
            "responses" => Dialect::Responses,
            "chat" => Dialect::Chat,
            _ => Dialect::Ollama,
        };
        let profile = Profile { dialect, window: 4096, max_output: limit.as_u64().unwrap(), ..Profile::default() };
        let chunks: Vec<_> = chunks.into_iter().map(|chunk| Ok(Bytes::copy_from_slice(chunk))).collect();
        let mut shown = String::new();
        let mut on =
            |progress: Progress<'_>| shown.extend(if let Progress::Text(text) = progress { Some(text) } else { None });
        let mut draft = Draft::new(&mut on);
        let outcome = if status == 200 {
            let is_one_document = file.ends_with(".json");
            let mut reader = Reader { dialect, is_one_document, patience: Duration::MAX, last_event: String::new() };
            let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
            let _timers = runtime.enter();
            reader.read(stream::iter(chunks), &mut draft).now_or_never().unwrap()
        } else {
            Err(Fault::reported(status.to_string().parse().ok(), str::from_utf8(&self.body).unwrap()))
        };
        let outcome = outcome.and_then(|()| draft.judge(&profile, Outgoing::new(&profile, Request::default()).limit));
        let (output_tokens, parts) = (draft.usage.output_tokens, draft.into_parts());
        let reasoning = parts.iter().map(|part| if let Part::Reasoning { text, .. } = part { text } else { "" });
        json!({
            "file": file, "status": status, "limit": limit, "output_tokens": output_tokens,
            "ending": outcome.map_or_else(|fault| json!(fault.code), |()| json!("finished")),
            "reasoning": reasoning.collect::<String>(),
            "text": if shown == text_of(&parts) { shown } else { format!("shown differently: {shown}") },
            "calls": calls_of(&parts).map(|call| [&call.name, &call.arguments]).collect::<Vec<_>>(),
        })
    }
}

#[test]
fn every_capture_decodes_to_its_parts_and_ending() {
    assert_eq!(CAPTURES.len(), 91);
    for capture in CAPTURES.iter() {
        assert_eq!(capture.decode([&capture.body[..]]), capture.expected);
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    for capture in CAPTURES.iter().filter(|capture| text(&capture.expected["file"]).ends_with(".sse")) {
        let body = format!("\u{feff}{}", str::from_utf8(&capture.body).unwrap().replace('\n', "\r\n"));
        assert_eq!(capture.decode([body.as_bytes()]), capture.expected);
    }
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Puts `stranger` in the place of the `nth` value inside `value`.
fn replace_nth(value: &mut Value, nth: &mut usize, stranger: &Value) {
    *nth = nth.wrapping_sub(1);
    match value {
        _ if *nth == 0 => *value = stranger.clone(),
        Value::Array(list) => list.iter_mut().for_each(|item| replace_nth(item, nth, stranger)),
        Value::Object(fields) => fields.values_mut().for_each(|item| replace_nth(item, nth, stranger)),
        _ => {}
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn where_a_stream_is_split_changes_nothing(cuts in prop::collection::vec(any::<Index>(), 1..200)) {
        for capture in CAPTURES.iter() {
            let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(capture.body.len())).collect();
            cuts.extend([0, capture.body.len()]);
            cuts.sort_unstable();
            let chunks = cuts.windows(2).map(|ends| &capture.body[ends[0]..ends[1]]);
            prop_assert_eq!(&capture.decode(chunks), &capture.expected);
        }
    }

    #[test]
    fn a_stream_that_ends_early_never_passes_for_a_shorter_reply(end: Index) {
        for capture in CAPTURES.iter() {
            let decoded = capture.decode([&capture.body[..end.index(capture.body.len())]]);
            if decoded["ending"] == "finished" {
                prop_assert_eq!(&decoded["text"], &capture.expected["text"]);
                prop_assert_eq!(&decoded["calls"], &capture.expected["calls"]);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn damaged_streams_end_in_a_verdict(which: Index, seed: u64, noise: Vec<u8>) {
        let capture = which.get(&CAPTURES);
        let mut random = fastrand::Rng::with_seed(seed);
        let strangers = json!([null, -1, u64::MAX, 1.5, "", "é", true, [], [null], {}, {"type": "message"}]);
        let mut lines: Vec<Vec<u8>> = capture.body.split_inclusive(|&byte| byte == b'\n').map(Vec::from).collect();
        for line in &mut lines {
            let start = line.iter().position(|&byte| byte == b'{').unwrap_or_default();
            if let Ok(mut event) = serde_json::from_slice::<Value>(&line[start..]) {
                replace_nth(&mut event, &mut random.usize(1..20), &strangers[random.usize(..11)]);
                line.splice(start.., format!("{event}\n").into_bytes());
            }
        }
        let (a, b) = (random.usize(..lines.len()), random.usize(..lines.len()));
        lines.swap(a, b);
        if random.u8(..4) == 0 {
            lines[a] = noise;
        }
        prop_assert!(capture.decode(lines.iter().map(Vec::as_slice))["ending"].is_string());
    }
}
