//! Proof in a turn: what it is given, its experiments, and what the builder hears of it.

mod findings;
mod prover;
mod work;

pub(crate) use self::findings::for_builder;
pub(crate) use self::prover::{Proved, Prover};
