//! Programs and commands against the real kernel.
#![allow(clippy::unwrap_used)]

mod drafts;
mod programs;
