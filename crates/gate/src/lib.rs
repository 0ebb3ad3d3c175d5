//! The gate: modes, rules, shell analysis and scope, from what a call would do to a verdict. It does no I/O.
//!
//! [`Gate::judge`] opens a `Case` for the call and takes it through the six steps in `case/mod.rs`.

mod case;
mod config;
mod gate;
mod judge;
mod lists;
mod places;
mod planned_command;
mod proposal;
mod rule;
mod scope;
pub mod shell;
mod situation;
mod verdict;

pub use config::{Config, Resolve};
pub use gate::Gate;
pub use planned_command::PlannedCommand;
pub use proposal::Proposal;
pub use rule::RuleError;
pub use scope::{PathPattern, Scope};
pub use situation::Situation;
pub use verdict::{Grounds, Verdict};
