//! Turns whose work is done in a draft: draft mode, and attempts.

mod attempts;
mod card;
mod drafter;
mod gaming;
mod kept;
mod ranking;
mod relay;
mod verdict;

pub(crate) use self::drafter::Drafter;
pub use self::kept::KeptDrafts;
