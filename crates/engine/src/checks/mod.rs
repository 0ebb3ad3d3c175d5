//! A plan's checks and those of `--check`: whether they may run, trying them before the change, and running them after.

mod baseline;
mod due;
mod permission;
mod runner;

pub(crate) use self::due::FailedChecks;
pub(crate) use self::runner::{Checks, RunningCheck};
