//! What a server demands beyond its dialect. Some of it is known by name, and the rest is learnt from its refusals.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_protocol::Rejected;

use super::WINDOW_PER_OUTPUT;
use crate::fault::blame::{Allowance, Blame, MIN_ROOM_DIVISOR, Window};
use crate::quirk::Quirk;

/// Less than this holds no useful step.
const MIN_OUTPUT: u64 = 256;
/// A smaller number in a refusal counts something else.
const MIN_WINDOW: u64 = 1024;

/// Shared by all requests to one model.
#[derive(Debug, Clone, Default)]
pub(crate) struct Quirks(Arc<Mutex<Learnt>>);

#[derive(Debug, Default)]
struct Learnt {
    quirks: HashSet<Quirk>,
    max_output: Option<u64>,
    window: Option<u64>,
    /// The credit may be topped up at any time, so its limit is not kept. The user is told of it once.
    was_short_of_credit: bool,
}

impl Quirks {
    pub fn known(base_url: &str, model: &str) -> Self {
        // Mistral, Devstral, Codestral, Mixtral and their kin bring the tokenizer's rules to any server.
        let model = model.to_lowercase();
        let is_mistral = base_url.contains("mistral") || model.contains("stral") || model.contains("xtral");
        let quirks = [Quirk::ShortCallIds, Quirk::ReplyAfterResults].into_iter().filter(|_| is_mistral).collect();
        Self(Arc::new(Mutex::new(Learnt { quirks, ..Learnt::default() })))
    }

    pub fn has(&self, quirk: Quirk) -> bool {
        self.0.lock().quirks.contains(&quirk)
    }

    /// `limit`, or less if the server has said that the model cannot write so much.
    pub fn cap(&self, limit: u64) -> u64 {
        let learnt = self.0.lock();
        let share = learnt.window.map(|window| window / WINDOW_PER_OUTPUT);
        learnt.max_output.into_iter().chain(share).fold(limit, u64::min)
    }

    /// The window that the server has stated, which is smaller than the one that was assumed.
    pub fn window(&self) -> Option<u64> {
        self.0.lock().window
    }

    /// Takes a window that is smaller than `assumed`, and lowers the output limit if that alone may make the request
    /// fit. Returns what the user should know of it.
    pub fn learn_window(&self, Window { tokens, excess }: Window, assumed: u64, limit: &mut u64) -> Option<String> {
        if !(MIN_WINDOW..assumed).contains(&tokens) {
            return None;
        }
        self.0.lock().window = Some(tokens);
        let room = excess.and_then(|excess| limit.checked_sub(excess));
        if let Some(room) = room.filter(|&room| room >= tokens / MIN_ROOM_DIVISOR) {
            *limit = self.cap(room - room / 20);
        }
        Some(format!("takes at most {tokens} tokens a request, so the conversation is kept within that"))
    }

    /// Gives in to a refusal, which may lower the output limit. Returns what the user should know of it.
    pub fn learn(&self, blame: Blame, limit: &mut u64) -> Option<String> {
        let mut learnt = self.0.lock();
        match blame {
            Blame::Quirk(quirk) => (learnt.quirks.insert(quirk) && quirk == Quirk::NoSummaries)
                .then(|| "gives this account no summaries of its reasoning, so none will be shown".to_owned()),
            Blame::History(Rejected::AnyImage) => {
                learnt.quirks.insert(Quirk::NoImages);
                None
            }
            Blame::OutputLimit(allowance) => learnt.lower(limit, allowance),
            Blame::History(_) | Blame::Schema | Blame::Window => None,
        }
    }
}

impl Learnt {
    fn lower(&mut self, limit: &mut u64, allowance: Allowance) -> Option<String> {
        let allowed = match allowance {
            Allowance::Model(tokens) => tokens,
            // These are estimates, and the next may be a little lower.
            Allowance::Credit(tokens) | Allowance::Window(tokens) => tokens - tokens / 20,
        };
        *limit = Some(allowed).filter(|allowed| (MIN_OUTPUT..*limit).contains(allowed))?;
        match allowance {
            Allowance::Credit(_) => (!std::mem::replace(&mut self.was_short_of_credit, true)).then(|| {
                format!("has credit for only about {allowed} tokens a reply, so less is asked for; add credit")
            }),
            Allowance::Model(_) => {
                self.max_output = Some(allowed);
                Some(format!("writes at most {allowed} tokens a reply, so less is asked for"))
            }
            Allowance::Window(_) => None,
        }
    }
}
