//! The architect: a plan without a conversation, and a build for models that cannot drive tools.

mod briefing;
mod direct;
mod drafting;
mod small_plan;

pub(crate) use self::direct::{DirectBuilder, Originals};
pub(crate) use self::drafting::Architect;
