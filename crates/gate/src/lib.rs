//! The gate: modes, rules, shell analysis and scope, from what a call would do to a verdict. It does no I/O.

mod scope;
#[allow(dead_code)]
pub mod shell;

pub use scope::{PathPattern, Scope};
