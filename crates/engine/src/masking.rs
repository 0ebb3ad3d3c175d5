//! Masking a request on its way to a provider, and a reply as it streams.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::quality::RandomState;
use parking_lot::Mutex;
use signoff_protocol::{Event, Message, ToolSpec};
use signoff_provider::{Failure, Model, Request};
use signoff_secrets::{Secrets, Stream};

/// More texts than a window holds.
const MAX_REMEMBERED: usize = 50_000;

/// Gets the key that `model` will use next, and has it masked, before anything that holds it is logged or sent.
pub(crate) async fn fetch_key(model: &Model, secrets: &Secrets) -> Result<(), Failure> {
    let fetched = model.fetch_key().await;
    learn_keys(model, secrets);
    fetched
}

pub(crate) fn learn_keys(model: &Model, secrets: &Secrets) {
    model.issued_keys().iter().for_each(|key| secrets.learn("API_KEY", key.expose()));
}

/// A text is masked once, when it is first sent. A secret that is learnt later must not rewrite the history, and
/// the provider has that text already.
#[derive(Default)]
pub(crate) struct Outbox {
    /// The whole history goes through it for each request.
    hasher: RandomState,
    /// By a text's hash: what was sent in its place, if it held a secret.
    sent: Mutex<HashMap<u64, Option<String>>>,
}

/// The parts of a request that can hold a secret, without any.
pub(crate) struct Masked<'a> {
    pub system: Cow<'a, str>,
    pub tools: Cow<'a, [ToolSpec]>,
    pub messages: Cow<'a, [Message]>,
}

impl Outbox {
    pub fn mask<'a>(&self, secrets: &Secrets, request: &Request<'a>) -> Masked<'a> {
        secrets.search();
        let (masker, mut sent) = (secrets.masker(), self.sent.lock());
        if sent.len() > MAX_REMEMBERED {
            sent.clear();
        }
        let mut mask = |text: &str| {
            let first_time = || match masker.mask(text) {
                Cow::Owned(masked) => Some(masked),
                Cow::Borrowed(_) => None,
            };
            sent.entry(self.hasher.hash_one(text)).or_insert_with(first_time).clone()
        };

        let system = mask(request.system).map_or(request.system.into(), Cow::Owned);
        let (mut tools, mut messages) = (Cow::Borrowed(request.tools), Cow::Borrowed(request.messages));
        for (index, tool) in request.tools.iter().enumerate() {
            if let Some(masked) = mask(&tool.description) {
                tools.to_mut()[index].description = masked;
            }
        }
        for (index, message) in request.messages.iter().enumerate() {
            // A reply is the provider's own, and may be signed.
            if let Message::User { text, .. } | Message::Tool { output: text, .. } = message
                && let Some(masked) = mask(text)
                && let Message::User { text, .. } | Message::Tool { output: text, .. } = &mut messages.to_mut()[index]
            {
                *text = masked;
            }
        }
        Masked { system, tools, messages }
    }
}

/// One reply's deltas, any of which may end in the middle of a secret.
pub(crate) struct Deltas {
    text: Stream,
    reasoning: Stream,
}

impl Deltas {
    pub fn new(secrets: &Secrets) -> Self {
        Self { text: Stream::new(secrets.clone()), reasoning: Stream::new(secrets.clone()) }
    }

    pub fn text(&mut self, piece: &str, is_last: bool) -> Option<Event> {
        safe_part(&mut self.text, piece, is_last).map(|text| Event::TextDelta { text })
    }

    pub fn reasoning(&mut self, piece: &str, is_last: bool) -> Option<Event> {
        safe_part(&mut self.reasoning, piece, is_last).map(|text| Event::ReasoningDelta { text })
    }

    /// What was still held back.
    pub fn finish(&mut self) -> impl Iterator<Item = Event> + use<> {
        [self.reasoning("", true), self.text("", true)].into_iter().flatten()
    }
}

fn safe_part(stream: &mut Stream, piece: &str, is_last: bool) -> Option<String> {
    Some(stream.push(piece, is_last) + &stream.release()).filter(|text| !text.is_empty())
}
