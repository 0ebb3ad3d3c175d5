//! What the gate knows: its rules, and the places that are within reach, secret or protected.

use std::path::{Path, PathBuf};

use signoff_protocol::{Decision, Place, RuleEntry, RuleOrigin, WrittenRule};
use signoff_secrets::{Grants, Secrets};

use crate::config::{Config, Resolve};
use crate::places::{Places, Touch, Use};
use crate::rule::{Filter, Rule, RuleError};

#[derive(Clone)]
pub struct Gate {
    pub(crate) places: Places,
    pub(crate) rules: Vec<Rule>,
    /// Allow rules that count in `custom` alone.
    pub(crate) auto_allow: Vec<Rule>,
    pub(crate) always_sandboxed: bool,
    pub(crate) trusts_git: bool,
    warnings: Vec<String>,
    unused: Vec<String>,
}

impl Gate {
    pub fn new(config: &Config, resolve: Resolve) -> Result<Self, RuleError> {
        let places = Places::new(config, resolve);
        let (mut rules, mut warnings, mut unused) = (Vec::new(), Vec::new(), Vec::new());
        let mut parse = |written: &WrittenRule| {
            let &WrittenRule { decision, ref text, ref anchor, ref origin } = written;
            match Rule::parse(decision, text, anchor, origin, &places) {
                Ok(rule) => return Ok(Some(rule)),
                Err(error) if !matches!(origin, RuleOrigin::ClaudeFile { .. }) => return Err(error),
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
        for rule in &config.rules {
            rules.extend(parse(rule)?);
        }
        for condition in &config.hook_conditions {
            parse(condition)?;
        }
        let auto_allow = allow_rules(&config.auto_allow, &RuleOrigin::AutoAllow, &places)?;
        let always_sandboxed = config.always_sandboxed;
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

    /// Adds all of `rules`, or none if one is faulty.
    pub fn add_allow_rules(&mut self, rules: &[String], origin: &RuleOrigin) -> Result<(), RuleError> {
        for rule in allow_rules(rules, origin, &self.places)? {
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
    pub fn add_deny_rules(&mut self, rules: &[String], origin: &RuleOrigin) -> Result<(), RuleError> {
        let parse = |text: &String| Rule::parse(Decision::Deny, text, &self.places.workspace, origin, &self.places);
        let ours = rules.iter().map(parse).filter(|rule| !rule.as_ref().is_err_and(RuleError::is_about_anothers_tool));
        let parsed: Vec<_> = ours.map(|rule| rule.or_else(Rule::denying_text)).collect::<Result<_, _>>()?;
        self.rules.extend(parsed);
        Ok(())
    }

    pub fn remove_rules_from(&mut self, origin: &RuleOrigin) {
        self.rules.retain(|rule| rule.origin != *origin);
    }

    /// Lets tools into a folder of Signoff's own, such as a skill's. What the user opens belongs in [`Self::grants`].
    pub fn admit_own_folder(&mut self, folder: &Path, writable: bool) {
        self.places.admit_own_folder(folder, writable);
    }

    pub fn secrets(&self) -> &Secrets {
        &self.places.secrets
    }

    pub fn grants(&self) -> &Grants {
        &self.places.grants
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
        is_near_a_secret || self.rules_that(Decision::Deny).any(|rule| matches!(rule.filter, Filter::Path(..)))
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
        let entry = |rule: &Rule| RuleEntry {
            decision: rule.decision,
            rule: rule.text.clone(),
            origin: rule.origin.to_string(),
        };
        self.rules.iter().chain(&self.auto_allow).map(entry).collect()
    }

    pub(crate) fn rules_that(&self, decision: Decision) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(move |rule| rule.decision == decision)
    }

    fn may(&self, usage: Use, place: &Place) -> bool {
        let touch = Touch { usage, place: place.clone() };
        !self.is_secret(place) && !self.rules_that(Decision::Deny).any(|rule| rule.binds_touch(&touch, &self.places))
    }

    /// Whether either name of `place` is a well-known secret that no allow rule names.
    pub(crate) fn is_secret(&self, place: &Place) -> bool {
        [&place.named, &place.real].into_iter().filter_map(|path| self.places.secret_at(path)).any(|secret| {
            let names_it = |rule: &Rule| {
                rule.text.contains(secret)
                    && [&place.named, &place.real].iter().any(|path| rule.holds(path, &self.places))
            };
            !self.rules_that(Decision::Allow).any(names_it)
        })
    }
}

fn allow_rules(texts: &[String], origin: &RuleOrigin, places: &Places) -> Result<Vec<Rule>, RuleError> {
    texts.iter().map(|text| Rule::parse(Decision::Allow, text, &places.workspace, origin, places)).collect()
}
