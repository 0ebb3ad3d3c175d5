//! The questions that are put to the gate about a call. Each opens a `Case`.

use std::path::Path;

use serde_json::Value;
use signoff_protocol::{Access, Decision, Effect, Mode, RuleOrigin, Tier};

use crate::case::Case;
use crate::rule::Rule;
use crate::{Gate, Proposal, Situation, Verdict};

impl Gate {
    pub fn judge(&self, situation: &Situation<'_>, call: &Proposal<'_>) -> Verdict {
        Case::open(self, *situation, *call).verdict()
    }

    /// Judges a check that a person approved, which only a deny rule or a read-only mode can refuse.
    pub fn judge_check(&self, situation: &Situation<'_>, command: &str) -> Verdict {
        let effect = Effect::Shell { command: command.to_owned(), access: Access::Sandbox, expose_ports: Vec::new() };
        let call = Proposal { tool: "run_shell", arguments: &Value::Null, effect: &effect };
        let mode =
            if situation.mode.is_read_only() || situation.mode == Mode::Full { situation.mode } else { Mode::Build };
        Case::open(self, Situation { mode, ..*situation }, call).verdict_on_check()
    }

    /// Whether a hook's `if` holds. It does for a command that cannot be seen through.
    pub fn matches(&self, rule: &str, anchor: &Path, call: &Proposal<'_>) -> bool {
        let situation = Situation { mode: Mode::Ask, tier: Tier::Isolated, scope: None };
        Rule::parse(Decision::Ask, rule, anchor, &RuleOrigin::Session, &self.places)
            .is_ok_and(|rule| Case::open(self, situation, *call).meets_condition(&rule))
    }
}
