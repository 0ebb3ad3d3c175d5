//! One call before the gate, and the six steps. The first step that applies decides.

mod command;
mod suggest;
mod table;

use std::path::Path;

use signoff_protocol::{Access, Change, Decision, Effect, Mode, Place, Source, Tier};

use crate::places::{Touch, Use, is_env_file};
use crate::rule::{Filter, Rule, Tools};
use crate::shell::{Part, Sight};
use crate::{Gate, Grounds, Proposal, Situation, Verdict};
use command::Command;

const STASH_LEFT: &str = "`git stash` takes away changes outside the plan too, unless the same command pops them";

pub(crate) struct Case<'a> {
    gate: &'a Gate,
    situation: Situation<'a>,
    call: Proposal<'a>,
    command: Option<Command<'a>>,
    /// The paths that the call names.
    touches: Vec<Touch>,
}

impl<'a> Case<'a> {
    pub fn open(gate: &'a Gate, situation: Situation<'a>, call: Proposal<'a>) -> Self {
        let touch = |writes, place: &Place| Touch {
            usage: if writes { Use::Writes } else { Use::Reads },
            place: place.clone(),
        };
        let mut command = None;
        let touches = match call.effect {
            Effect::Read(place) => vec![touch(false, place)],
            Effect::Write { place, .. } => vec![touch(true, place)],
            Effect::Directory { place, writable } => vec![touch(*writable, place)],
            Effect::Shell { command: text, access, expose_ports } => {
                command.insert(Command::read(text, *access, expose_ports)).touches(&gate.places)
            }
            // A server's tool states no effect, but the names of its arguments tell which are paths.
            Effect::Mcp { read_only, .. } => (call.arguments.as_object().into_iter().flatten())
                .filter(|(name, _)| ["path", "file"].iter().any(|word| name.to_ascii_lowercase().contains(word)))
                .flat_map(|(_, value)| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
                .filter_map(|value| Some(touch(!read_only, &gate.places.find(Path::new(value.as_str()?)))))
                .collect(),
            _ => Vec::new(),
        };
        Self { gate, situation, call, command, touches }
    }

    pub fn verdict(&self) -> Verdict {
        let verdict = (self.blocked())
            .or_else(|| self.denied())
            .or_else(|| self.outside_the_plan())
            .or_else(|| self.questioned())
            .or_else(|| self.allowed())
            .unwrap_or_else(|| self.by_table());
        Verdict { confinement: self.confinement(Access::Network), ..verdict }
    }

    pub fn verdict_on_check(&self) -> Verdict {
        let approved = || Verdict::settled(Decision::Allow, Source::Plan, "The check was approved.");
        let verdict = self.blocked().or_else(|| self.denied()).unwrap_or_else(approved);
        Verdict { confinement: self.confinement(Access::Host), ..verdict }
    }

    pub fn meets_condition(&self, rule: &Rule) -> bool {
        rule.is_about(&self.call) && (self.is_bound_by(rule, self.access()) || self.may_hide_from(rule))
    }

    /// Step 2.
    fn denied(&self) -> Option<Verdict> {
        let refuse = |reason: String| Some(Verdict::settled(Decision::Deny, Source::Rule, reason));
        if let Some(rule) = self.restriction(Decision::Deny, self.access()) {
            return refuse(format!(
                "{} forbids this. Do not try another way; go on without it, or tell the user.",
                rule.cite()
            ));
        }
        if let Some(secret) = self.touches.iter().find(|touch| self.reveals_secret(touch)) {
            let (path, specifier) = (self.display(secret), self.specifier(&secret.place.named));
            let remedy = match self.command.is_some() && is_env_file(&secret.place.named) {
                true => "add it to sandbox_env_files".to_owned(),
                false => format!("allow Read({specifier})"),
            };
            return refuse(format!(
                "{path} may hold secrets and cannot be read. If it is needed, ask the user to {remedy}."
            ));
        }
        let error = self.command.as_ref()?.beyond_limits.as_ref()?;
        Some(Verdict::settled(Decision::Deny, Source::Mode, format!("The command was not run: {error}.")))
    }

    /// Step 3.
    fn outside_the_plan(&self) -> Option<Verdict> {
        let (Mode::Build, Effect::Write { place, change }) = (self.situation.mode, self.call.effect) else {
            return None;
        };
        let path = place.real.strip_prefix(&self.gate.places.workspace).ok()?.to_string_lossy();
        let is_covered = self.situation.scope.is_some_and(|scope| scope.covers(&path, *change));
        let verb = match change {
            Change::Created => "create",
            Change::Deleted => "delete",
            Change::Modified | Change::Untouched => "modify",
        };
        (!is_covered).then(|| {
            Verdict::question(Grounds::Amendment, Source::Plan, format!("The approved plan does not {verb} {path}."))
        })
    }

    /// Step 4.
    fn questioned(&self) -> Option<Verdict> {
        let ask = |source, reason: String| Verdict::question(Grounds::Rule, source, reason);
        if let Some(rule) = self.restriction(Decision::Ask, self.access()) {
            return Some(ask(Source::Rule, format!("{} asks about this.", rule.cite())));
        }
        let is_protected = |touch: &&Touch| touch.usage == Use::Writes && self.gate.places.is_protected(&touch.place);
        if let Some(touch) = self.touches.iter().find(is_protected) {
            return Some(ask(
                Source::Rule,
                format!("{} is protected: it controls git or Signoff, or your settings run it.", self.display(touch)),
            ));
        }
        let command = self.command.as_ref()?;
        // In a read-only mode nothing that it hides can last.
        let mut restrictions = self.gate.rules.iter().filter(|rule| rule.decision != Decision::Allow);
        if let Some(rule) = restrictions.find(|rule| !self.situation.mode.is_read_only() && self.may_hide_from(rule)) {
            let reason =
                format!("{} cannot be checked, since the command's text does not show all that it runs.", rule.cite());
            return Some(ask(Source::Rule, reason));
        }
        let is_planned = |part: &Part| {
            let plan = self.situation.scope.filter(|scope| !scope.is_unread || part.destroys().is_none());
            self.runs_freely() && plan.is_some_and(|scope| scope.lists(&command.script, part, Access::Sandbox))
        };
        let is_named =
            |part: &Part| is_planned(part) || self.allow_rules().any(|rule| command.is_spelt_out_by(rule, part));
        let unnamed = || command.script.parts.iter().filter(|part| !is_named(part));
        // The user's own changes would vanish from the tree, and be put back under the stash.
        let leaves_stash = self.situation.mode == Mode::Build && unnamed().map(Part::stashes).sum::<i32>() > 0;
        let loss = unnamed().find_map(Part::destroys).or(leaves_stash.then_some(STASH_LEFT));
        let loss = loss.filter(|_| self.situation.mode != Mode::Full)?;
        Some(Verdict { rules: self.suggestions(), ..ask(Source::Mode, format!("{loss}.")) })
    }

    /// Step 5.
    fn allowed(&self) -> Option<Verdict> {
        let rule = match (&self.command, self.call.effect) {
            (Some(command), _) => return self.allowed_command(command),
            (_, Effect::Read(_) | Effect::Write { .. } | Effect::Directory { .. }) => {
                self.path_permit(self.touches.first()?)
            }
            _ => self.allow_rules().find(|rule| rule.is_about(&self.call) && rule.fits(&self.call)),
        };
        rule.map(allowed_by)
    }

    fn allow_rules(&self) -> impl Iterator<Item = &'a Rule> + use<'a> {
        let is_custom = self.situation.mode == Mode::Custom;
        self.gate.rules_that(Decision::Allow).chain(self.gate.auto_allow.iter().filter(move |_| is_custom))
    }

    /// The rule that allows `touch`, if both of its names are allowed.
    fn path_permit(&self, Touch { usage, place }: &Touch) -> Option<&'a Rule> {
        let places = &self.gate.places;
        let permit = |path: &Path| {
            self.allow_rules().find(|rule| {
                let is_relevant = match (&rule.tools, usage) {
                    (Tools::Writing, _) | (Tools::Reading, Use::Reads | Use::Looks) => true,
                    (Tools::BuiltIn(_), _) => rule.is_about(&self.call),
                    _ => false,
                };
                // A bare `Edit` reaches no further than `accept-edits` does.
                let is_anywhere =
                    matches!(rule.tools, Tools::Reading) || *usage != Use::Writes && rule.is_about(&self.call);
                let is_covered = match rule.filter {
                    Filter::Any => is_anywhere || (*usage == Use::Writes && places.is_within_reach(path, Use::Writes)),
                    _ => rule.holds(path, places),
                };
                is_relevant && is_covered
            })
        };
        let is_free = *usage != Use::Writes && places.is_within_reach(&place.named, *usage);
        permit(&place.real).filter(|_| is_free || permit(&place.named).is_some())
    }

    /// The first deny or ask rule that binds the call, were it to run with `access`.
    fn restriction(&self, decision: Decision, access: Access) -> Option<&'a Rule> {
        self.gate.rules_that(decision).find(|rule| self.is_bound_by(rule, access))
    }

    fn is_bound_by(&self, rule: &Rule, access: Access) -> bool {
        match (&rule.tools, &rule.filter) {
            (_, Filter::Path(..)) => self.touches.iter().any(|touch| rule.binds_touch(touch, &self.gate.places)),
            (Tools::Shell(least), _) if access < *least => false,
            (_, Filter::Command(pattern)) => {
                self.command.as_ref().is_some_and(|command| pattern.binds(&command.script))
            }
            _ => rule.is_about(&self.call) && rule.fits(&self.call),
        }
    }

    /// Whether the command could run what `rule` is about without its text showing it.
    fn may_hide_from(&self, rule: &Rule) -> bool {
        matches!((&rule.tools, &rule.filter), (Tools::Shell(least), Filter::Command(_)) if self.access() >= *least)
            && self.command.as_ref().is_some_and(|command| command.script.sight == Sight::Blind)
    }

    fn reveals_secret(&self, Touch { usage, place }: &Touch) -> bool {
        let is_env_file = is_env_file(&place.real);
        let is_harmless = match self.call.effect {
            Effect::Write { change, .. } => is_env_file && *change == Change::Created,
            Effect::Shell { .. } if is_env_file => {
                // Should the name lead elsewhere, the sandbox still refuses it.
                let is_fixture =
                    self.is_sandboxed() && place.named.iter().any(|step| step == "$TMPDIR" || step == "${TMPDIR}");
                *usage != Use::Reads || is_fixture || self.gate.grants().ask(|it| it.env_files.contains(&place.named))
            }
            _ => false,
        };
        !is_harmless && self.gate.is_secret(place)
    }

    fn is_sandboxed(&self) -> bool {
        self.situation.tier != Tier::None
    }

    fn display(&self, touch: &Touch) -> String {
        self.gate.places.display(&touch.place.named)
    }
}

fn allowed_by(rule: &Rule) -> Verdict {
    Verdict::settled(Decision::Allow, Source::Rule, format!("{} allows this.", rule.cite()))
}
