//! The gate: modes, rules, shell analysis and scope, from what a call would do to a verdict. It does no I/O.
//!
//! [`Gate::judge`] opens a `Case` for the call and takes it through the six steps in `case/mod.rs`.

mod case;
mod places;
mod planned_command;
mod rule;
mod scope;
pub mod shell;
mod verdict;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use signoff_config::{SandboxSetting, Settings};
use signoff_protocol::{Access, Decision, Effect, Mode, Place, RuleEntry, Tier};

use case::Case;
use places::{Places, Touch, Use};
pub use planned_command::PlannedCommand;
use rule::Rule;
pub use rule::RuleError;
pub use scope::{PathPattern, Scope};
pub use verdict::{Grounds, Verdict};

/// Gives both names of an absolute path.
pub type Resolve = Arc<dyn Fn(&Path) -> Place + Send + Sync>;

#[derive(Clone)]
pub struct Gate {
    places: Places,
    rules: Vec<Rule>,
    /// Allow rules that count in `custom` alone.
    auto_allow: Vec<Rule>,
    always_sandboxed: bool,
    trusts_git: bool,
    warnings: Vec<String>,
    unused: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Situation<'a> {
    pub mode: Mode,
    pub tier: Tier,
    pub scope: Option<&'a Scope>,
}

#[derive(Debug, Clone, Copy)]
pub struct Proposal<'a> {
    pub tool: &'a str,
    pub arguments: &'a Value,
    pub effect: &'a Effect,
}

impl Gate {
    pub fn new(settings: &Settings, resolve: Resolve) -> Result<Self, RuleError> {
        let places = Places::new(settings, resolve);
        let (mut rules, mut warnings, mut unused) = (Vec::new(), Vec::new(), Vec::new());
        let mut parse = |decision, text: &str, anchor: &Path, origin: &str, from_claude: bool| {
            match Rule::parse(decision, text, anchor, origin, &places) {
                Ok(rule) => return Ok(Some(rule)),
                Err(error) if !from_claude => return Err(error),
                // Those files serve other agents too, which have other tools.
                Err(error) if error.is_about_anothers_tool() => {
                    let is_doubtful = decision == Decision::Deny && !error.names_a_known_foreign_tool();
                    let lines = if is_doubtful { &mut warnings } else { &mut unused };
                    lines
                        .push(format!("{origin}: the {decision} rule {text} is for a tool that Signoff does not have"));
                }
                Err(error) if decision == Decision::Deny => return Rule::denying_text(error).map(Some),
                Err(error) => warnings.push(error.to_string()),
            }
            Ok(None)
        };
        for rule in &settings.rules {
            rules.extend(parse(rule.decision, &rule.text, &rule.anchor, &rule.origin, rule.from_claude)?);
        }
        for hook in &settings.hooks {
            if let Some(condition) = &hook.condition {
                parse(Decision::Ask, condition, &hook.anchor, &hook.origin, hook.from_claude)?;
            }
        }
        let auto_allow = places.allow_rules(&settings.auto_allow, "auto_allow")?;
        let always_sandboxed = settings.sandbox == SandboxSetting::Always;
        Ok(Self { places, rules, auto_allow, always_sandboxed, trusts_git: true, warnings, unused })
    }

    /// The rules of `.claude` files that were skipped, and why.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Those that are about tools that Signoff does not have.
    pub fn unused(&self) -> &[String] {
        &self.unused
    }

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
        Rule::parse(Decision::Ask, rule, anchor, "", &self.places)
            .is_ok_and(|rule| Case::open(self, situation, *call).meets_condition(&rule))
    }

    /// Adds all of `rules`, or none if one is faulty.
    pub fn add_allow_rules(&mut self, rules: &[String], origin: &str) -> Result<(), RuleError> {
        for rule in self.places.allow_rules(rules, origin)? {
            if !self.rules.iter().any(|known| known.decision == Decision::Allow && known.text == rule.text) {
                self.rules.push(rule);
            }
        }
        Ok(())
    }

    /// The repository's settings name programs, so outside a sandbox git is not a known reader.
    pub fn distrust_git(&mut self) {
        self.trusts_git = false;
    }

    /// Adds all of `rules`, or none if one is faulty. Those for other agents' tools are passed over.
    pub fn add_deny_rules(&mut self, rules: &[String], origin: &str) -> Result<(), RuleError> {
        let parse = |text: &String| Rule::parse(Decision::Deny, text, &self.places.workspace, origin, &self.places);
        let ours = rules.iter().map(parse).filter(|rule| !rule.as_ref().is_err_and(RuleError::is_about_anothers_tool));
        let parsed: Vec<_> = ours.map(|rule| rule.or_else(Rule::denying_text)).collect::<Result<_, _>>()?;
        self.rules.extend(parsed);
        Ok(())
    }

    pub fn remove_rules_from(&mut self, origin: &str) {
        self.rules.retain(|rule| rule.origin != origin);
    }

    /// Lets tools into `folder` as if it were part of the workspace.
    pub fn grant(&mut self, folder: &Path, writable: bool) {
        self.places.grant(folder, writable);
    }

    /// Lets commands, but no other tool, read this `.env` file.
    pub fn allow_env_file(&mut self, path: &Path) {
        self.places.env_files.push(path.to_owned());
    }

    /// Whether `place` is neither denied by a rule nor a secret.
    pub fn may_read(&self, place: &Place) -> bool {
        self.may(Use::Reads, place)
    }

    pub fn may_write(&self, place: &Place) -> bool {
        self.may(Use::Writes, place)
    }

    /// Whether either of those two may refuse something in `folder` other than an env file.
    pub fn may_deny_in(&self, folder: &Place) -> bool {
        let is_near_a_secret = [&folder.named, &folder.real].iter().any(|it| !self.places.hidden_near(it).is_empty());
        is_near_a_secret || self.rules_that(Decision::Deny).any(|rule| matches!(rule.filter, rule::Filter::Path(..)))
    }

    /// Whether a sandboxed command is allowed to write in the folder that holds `path`.
    pub fn reaches(&self, path: &Path) -> bool {
        self.places.is_within_reach(path, Use::Writes)
    }

    /// Where, outside the workspace, there are things that [`Self::may_read`] or [`Self::may_write`] refuses.
    pub fn denied_roots(&self) -> Vec<PathBuf> {
        let by_rule = self.rules_that(Decision::Deny).filter_map(Rule::root);
        let roots = by_rule.chain(self.places.secret_roots());
        roots.filter(|root| !root.starts_with(&self.places.workspace)).map(Path::to_owned).collect()
    }

    pub fn entries(&self) -> Vec<RuleEntry> {
        let entry =
            |rule: &Rule| RuleEntry { decision: rule.decision, rule: rule.text.clone(), origin: rule.origin.clone() };
        self.rules.iter().chain(&self.auto_allow).map(entry).collect()
    }

    fn rules_that(&self, decision: Decision) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(move |rule| rule.decision == decision)
    }

    fn may(&self, usage: Use, place: &Place) -> bool {
        let touch = Touch { usage, place: place.clone() };
        !self.is_secret(place) && !self.rules_that(Decision::Deny).any(|rule| rule.binds_touch(&touch, &self.places))
    }

    /// Whether either name of `place` is a well-known secret that no allow rule names.
    fn is_secret(&self, place: &Place) -> bool {
        [&place.named, &place.real].into_iter().filter_map(|path| self.places.secret_at(path)).any(|secret| {
            let names_it = |rule: &Rule| {
                rule.text.contains(secret)
                    && [&place.named, &place.real].iter().any(|path| rule.holds(path, &self.places))
            };
            !self.rules_that(Decision::Allow).any(names_it)
        })
    }
}
