//! How much of a model's window the results of calls may take.

use signoff_provider::Model;

/// One result takes at most about a fifth of the window, within these bounds.
const RESULT_BYTES: std::ops::RangeInclusive<u64> = 4_000..=100_000;

pub(crate) fn result_budget(model: &Model) -> usize {
    (model.context_window().saturating_mul(3) / 4).clamp(*RESULT_BYTES.start(), *RESULT_BYTES.end()) as usize
}

/// The results of one reply share about a third of the window.
pub(crate) fn batch_budget(model: &Model) -> usize {
    (model.context_window().saturating_mul(4) / 3).max(*RESULT_BYTES.start()) as usize
}
