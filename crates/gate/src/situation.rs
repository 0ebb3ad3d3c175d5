//! What a verdict depends on besides the call and the rules.

use signoff_protocol::{Mode, Tier};

use crate::scope::Scope;

#[derive(Debug, Clone, Copy)]
pub struct Situation<'a> {
    pub mode: Mode,
    pub tier: Tier,
    pub scope: Option<&'a Scope>,
}
