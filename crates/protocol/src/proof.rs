//! Whether the checks cover a change, as experiments in a draft showed. It never says that the change is right.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Proof {
    pub verdict: ProofVerdict,
    /// The verdict in plain words, for a receipt to lead with.
    pub summary: String,
    pub findings: Vec<ProofFinding>,
    /// How often a check was run for the experiments.
    pub runs: u32,
    pub seconds: f64,
    /// What the builder answered to the findings. It changes no verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<String>,
}

impl Proof {
    /// Every receipt that shows a proof says this too.
    pub const LIMIT: &str = "Proof shows that the tests cover the change, not that the change is right.";
}

/// What a front end says of the event `findings_returned`.
pub fn findings_returned(count: usize) -> String {
    format!("Proof has {}, which the builder now gets to cure or answer", crate::counted(count, "finding"))
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProofVerdict {
    /// The checks fail without the change and pass with it, and there is no finding.
    Proven,
    /// They fail without it and pass with it, and there are findings.
    Partial,
    /// They do not tell the old code from the new, or did not pass, or could not be tried.
    #[default]
    Unproven,
    /// No source changed.
    NotNeeded,
}

impl ProofVerdict {
    /// Whether a run that requires proof may succeed.
    pub fn is_enough(self) -> bool {
        matches!(self, Self::Proven | Self::NotNeeded)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProofFinding {
    pub code: ProofCode,
    /// Whole sentences, which do not repeat `path` and `line`.
    pub text: String,
    /// Relative to the workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// In the file as it is now, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProofCode {
    /// A check's exit code cannot depend on the work.
    CannotFail,
    /// The runner reports no tests, or all that were added were skipped.
    NoTestsRan,
    /// The final tests pass on the old source.
    PassesWithoutChange,
    /// A test that the challenge wrote fails on the change. The test may be the wrong one.
    ChallengeFailed,
    /// The change compares with a literal that only a test holds.
    TestValueInSource,
    /// An expectation was dropped, loosened or skipped.
    ExpectationChanged,
    /// What the checks run or select was changed.
    CheckDefinitionChanged,
    /// An ignored file that was there before, and is no build output, was changed or lost.
    IgnoredFileChanged,
    /// A planned file was not changed as planned.
    PlannedWorkMissing,
    /// The checks pass with a changed part taken out.
    UnnoticedLines,
    /// An experiment could not be run, or time ran out.
    NotTried,
}
