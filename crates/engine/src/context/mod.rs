//! The main agent's context: what every request starts with, and the resets that keep it within the window.

mod compaction;
mod prefix;
mod refused_turns;
mod rewrite;

pub(crate) use self::compaction::{Compactor, Trigger, is_nearly_full, needs_compacting};
pub(crate) use self::prefix::Prefixes;
pub(crate) use self::refused_turns::{history_before, without_refused_turns};
pub(crate) use self::rewrite::{Guess, drop_reasoning, has_anything_to_rewrite, without_rejected};
