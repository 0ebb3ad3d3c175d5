//! A call, as the gate is asked about it.

use serde_json::Value;
use signoff_protocol::Effect;

#[derive(Debug, Clone, Copy)]
pub struct Proposal<'a> {
    pub tool: &'a str,
    pub arguments: &'a Value,
    pub effect: &'a Effect,
}
