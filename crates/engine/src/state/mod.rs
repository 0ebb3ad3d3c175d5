//! Everything that a session knows, as a fold over its log. Its size follows the window, not the log.

mod check_runs;
mod contract;
mod drafting;
mod fold;
mod history;
mod inquiry;
mod proof;
mod turn;
mod untold;

pub(crate) use self::check_runs::{CheckOutcome, CheckRun};
pub(crate) use self::contract::{Contract, Standing};
pub(crate) use self::drafting::DraftStage;
pub(crate) use self::fold::{INSTRUCTIONS_TITLE, Prefix, State};
pub(crate) use self::history::{History, tokens_in, weight};
pub(crate) use self::inquiry::{Inquiry, Response, Subject};
pub(crate) use self::turn::{INVALID_CALL, NOT_RUN, PLAN_AGENT, Stage, Tally, Turn};
