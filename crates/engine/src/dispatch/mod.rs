//! The one dispatcher. Every call of every agent is proposed, gets one verdict, and ends with one result.

mod brief;
mod caller;
mod classifier;
mod dispatcher;
mod execute;
mod patch;
mod permission;
mod planned_edits;
mod step;

pub(crate) use self::caller::{AgentSpec, Caller, Dispatch, Done, Helpers};
pub(crate) use self::dispatcher::{MAY_HAVE_TAKEN_EFFECT, RESUMABLE, run_all, run_one};
pub(crate) use self::planned_edits::make_planned_edits;
