//! The gate's answer, and what the classifier, hooks and `dont-ask` may still make of it.

use signoff_protocol::{Confinement, Decision, Mode, Source};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verdict {
    /// Stays `Ask` in `dont-ask` until [`Self::settle`].
    pub decision: Decision,
    pub source: Source,
    /// For a refusal, why and what to do instead.
    pub reason: String,
    pub confinement: Confinement,
    pub grounds: Grounds,
    /// The allow rules that would spare this question in future. Empty if none could.
    pub rules: Vec<String>,
}

/// Why a verdict is a question, which decides who may answer it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grounds {
    /// The mode's table: a hook or a person may say yes.
    Table,
    /// The table in `auto`: the classifier answers first.
    Classify,
    /// An ask rule, a protected path, a destructive command or a hook: only a person may say yes.
    Rule,
    /// An edit outside the approved plan.
    Amendment,
    /// It is not a question.
    Settled,
}

impl Verdict {
    pub fn settled(decision: Decision, source: Source, reason: impl Into<String>) -> Self {
        let (confinement, grounds) = (Confinement::ReadOnly, Grounds::Settled);
        Self { decision, source, reason: reason.into(), confinement, grounds, rules: Vec::new() }
    }

    pub(crate) fn question(grounds: Grounds, source: Source, reason: impl Into<String>) -> Self {
        Self { grounds, ..Self::settled(Decision::Ask, source, reason) }
    }

    pub fn is_refusal(&self) -> bool {
        self.decision >= Decision::Deny
    }

    pub fn after_classifier(self, decision: Decision, reason: String) -> Self {
        match decision {
            _ if self.grounds != Grounds::Classify => self,
            Decision::Ask => Self { source: Source::Classifier, reason, grounds: Grounds::Table, ..self },
            _ => self.overruled(decision.min(Decision::Deny), Source::Classifier, reason),
        }
    }

    /// The strictest answer wins, except that a hook may say yes to a question from the mode's table.
    pub fn after_hooks(self, decision: Option<Decision>, reason: &str) -> Self {
        let explained = |what: &str| if reason.is_empty() { format!("{what}.") } else { format!("{what}: {reason}") };
        match (decision, self.grounds) {
            _ if self.is_refusal() => self,
            (Some(Decision::Deny | Decision::PlanBlocked), _) => {
                self.overruled(Decision::Deny, Source::Hook, explained("A hook denied this call"))
            }
            (Some(Decision::Ask), Grounds::Settled | Grounds::Table | Grounds::Classify) => Self {
                grounds: Grounds::Rule,
                ..self.overruled(Decision::Ask, Source::Hook, explained("A hook asks about this call"))
            },
            (Some(Decision::Allow), Grounds::Table | Grounds::Classify) => {
                self.overruled(Decision::Allow, Source::Hook, explained("A hook allowed this call"))
            }
            _ => self,
        }
    }

    /// In `dont-ask`, what is still a question is denied.
    pub fn settle(self, mode: Mode) -> Self {
        if mode != Mode::DontAsk || self.decision != Decision::Ask {
            return self;
        }
        let remedy = match self.rules.as_slice() {
            [] => String::new(),
            rules => format!(" The user can allow it with {}.", rules.join(" and ")),
        };
        let reason = format!("{} Mode dont-ask denies what it would ask; go on without this.{remedy}", self.reason);
        let source = self.source;
        self.overruled(Decision::Deny, source, reason)
    }

    /// Another answer, for a call that would run in the same way.
    pub fn overruled(self, decision: Decision, source: Source, reason: String) -> Self {
        Self { confinement: self.confinement, ..Self::settled(decision, source, reason) }
    }
}
