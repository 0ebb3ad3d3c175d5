//! One tree to work in: its files, the gate's view of them, a sandbox, and a record of who changed what.

mod git;
mod open_draft;
mod origin;
mod site;
mod warming;
mod wiring;
mod work;

pub(crate) use self::git::without_gits_part;
pub(crate) use self::open_draft::OpenDraft;
pub(crate) use self::origin::Origin;
pub(crate) use self::site::Worksite;
pub use self::wiring::lone_sandbox;
pub(crate) use self::wiring::{new_gate, tool_context};
