//! How much the agent may do, and how well the machine can hold it to that.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mode {
    Discuss,
    #[default]
    Plan,
    Build,
    Draft,
    Ask,
    DontAsk,
    AcceptEdits,
    Auto,
    Full,
    Custom,
}

impl Mode {
    /// Ordered by how much the agent may do; `custom` depends on settings, so it comes last.
    pub const ALL: [Self; 10] = [
        Self::Discuss,
        Self::Plan,
        Self::Draft,
        Self::DontAsk,
        Self::Ask,
        Self::Build,
        Self::AcceptEdits,
        Self::Auto,
        Self::Full,
        Self::Custom,
    ];

    /// The modes that approving a plan may lead to.
    pub const AFTER_APPROVAL: [Self; 4] = [Self::Build, Self::Ask, Self::AcceptEdits, Self::Full];

    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Discuss | Self::Plan)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Discuss => "Discuss",
            Self::Plan => "Plan",
            Self::Build => "Build the plan",
            Self::Draft => "Draft",
            Self::Ask => "Ask for approval",
            Self::DontAsk => "Don't ask",
            Self::AcceptEdits => "Accept edits",
            Self::Auto => "Auto",
            Self::Full => "Full access",
            Self::Custom => "Custom",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Discuss => "Reads and talks; changes nothing",
            Self::Plan => "Investigates read-only; proposes a plan",
            Self::Build => "Changes only the approved plan's files",
            Self::Draft => "Works in a private copy; you apply it",
            Self::Ask => "Asks before each edit and command",
            Self::DontAsk => "Does what rules allow; denies the rest",
            Self::AcceptEdits => "Edits files and runs sandboxed commands",
            Self::Auto => "Accepts edits; a model judges the rest",
            Self::Full => "Does anything, with no sandbox",
            Self::Custom => "Asks, except for what auto_allow lists",
        }
    }
}

/// What the sandbox can enforce on this machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tier {
    Isolated,
    Restricted,
    None,
}
