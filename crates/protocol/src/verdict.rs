//! The gate's answer, as events report it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

/// Ordered from the most lenient to the strictest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Decision {
    Allow,
    Ask,
    Deny,
    PlanBlocked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Source {
    Mode,
    Rule,
    Plan,
    Hook,
    Classifier,
    User,
}
