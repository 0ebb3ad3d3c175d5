//! The challenge: a fresh agent writes tests from the request, and Signoff runs them on a change that it never saw.

mod challenger;
mod commands;
mod keeping;

pub(crate) use self::challenger::{Challenger, for_builder};
pub(crate) use self::commands::is_named_as_test;
pub(crate) use self::keeping::{can_keep, keep_tests};
