//! What is particular to shell commands: covering them part by part, and choosing how they are confined.

use std::path::{Path, PathBuf};

use signoff_protocol::{Access, Confinement, Decision, Mode, Source};

use super::{Case, allowed_by};
use crate::Verdict;
use crate::lists::is_among;
use crate::places::{Places, Touch, Use};
use crate::rule::{Filter, Rule, Tools};
use crate::shell::{self, Part, Redirect, Script, ShellError, Sight, files, readers};

const STREAMS: &str = "/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/fd/1 /dev/fd/2 /dev/fd/63";

pub(super) struct Command<'a> {
    pub script: Script,
    pub access: Access,
    pub ports: &'a [u16],
    pub beyond_limits: Option<ShellError>,
}

/// What lets one part of a command run.
#[derive(Clone, Copy)]
enum Permit<'a> {
    Rule(&'a Rule),
    /// One of the plan's commands.
    Plan,
    /// It only reads, or another part stands for it.
    Needless,
}

impl<'a> Command<'a> {
    pub fn read(text: &str, access: Access, ports: &'a [u16]) -> Self {
        let (script, beyond_limits) = match shell::analyse(text) {
            Ok(script) => (script, None),
            Err(ShellError::Syntax(_)) => (shell::salvage(text), None),
            Err(error) => (shell::salvage(""), Some(error)),
        };
        Self { script, access, ports, beyond_limits }
    }

    pub fn touches(&self, places: &Places) -> Vec<Touch> {
        let arguments = self.script.parts.iter().flat_map(|part| argument_touches(part, places));
        arguments.chain(self.script.redirects.iter().flat_map(|redirect| redirect_touches(redirect, places))).collect()
    }

    pub fn is_spelt_out_by(&self, rule: &Rule, part: &Part) -> bool {
        matches!(&rule.filter, Filter::Command(pattern) if pattern.covers(&self.script, part))
    }
}

fn touches_of(usage: Use, path: &str, folders: &[PathBuf], places: &Places) -> Vec<Touch> {
    let folders = if is_among(path, STREAMS) { &[] } else { folders };
    folders.iter().map(|folder| Touch { usage, place: places.find(&shell::join(folder, path)) }).collect()
}

fn argument_touches(part: &Part, places: &Places) -> Vec<Touch> {
    files::uses(part).into_iter().flat_map(|(usage, path)| touches_of(usage, path, &part.folders, places)).collect()
}

fn redirect_touches(redirect: &Redirect, places: &Places) -> Vec<Touch> {
    touches_of(if redirect.writes { Use::Writes } else { Use::Reads }, &redirect.target.text, &redirect.folders, places)
}

impl<'a> Case<'a> {
    /// The reach that the call would really have, which is what deny and ask rules are about.
    pub(super) fn access(&self) -> Access {
        match &self.command {
            Some(_) if !self.is_sandboxed() && !self.only_reads() => Access::Host,
            Some(command) => command.access,
            None => Access::Sandbox,
        }
    }

    /// Whether the call is a command made of known readers alone.
    pub(super) fn only_reads(&self) -> bool {
        self.command.as_ref().is_some_and(|Command { script, .. }| {
            let redirects = script.redirects.iter();
            script.sight == Sight::Clear
                && script.parts.iter().all(|part| self.needs_no_permit(part, Access::Sandbox))
                && redirects.clone().all(|redirect| redirect.target.is_literal())
                && (redirects.flat_map(|redirect| redirect_touches(redirect, &self.gate.places)))
                    .all(|touch| self.is_harmless(&touch, Access::Sandbox))
        })
    }

    /// Step 5 for a command.
    pub(super) fn allowed_command(&self, command: &Command<'_>) -> Option<Verdict> {
        if self.closed_ports(command).next().is_some() {
            return None;
        }
        match self.permit(command, command.access) {
            Some(Permit::Rule(rule)) => Some(allowed_by(rule)),
            Some(Permit::Plan) => Some(Verdict::settled(Decision::Allow, Source::Plan, "The plan lists this command.")),
            _ if command.access == Access::Sandbox && self.is_sandboxed() && self.runs_freely() => {
                self.port_rule(*command.ports.first()?).map(allowed_by)
            }
            _ => None,
        }
    }

    /// A command gets more than it asked for, up to `widest`, where a rule or the plan spells that out.
    pub(super) fn confinement(&self, widest: Access) -> Confinement {
        let mode = self.situation.mode;
        let Some(command) = self.command.as_ref().filter(|_| !mode.is_read_only()) else {
            return Confinement::ReadOnly;
        };
        let is_offered = |access: &Access| {
            let is_spelt_out = match self.permit(command, *access) {
                Some(Permit::Rule(rule)) => !matches!(rule.filter, Filter::Any),
                permit => matches!(permit, Some(Permit::Plan)),
            };
            let is_restricted = |rule: &&Rule| {
                matches!(rule.tools, Tools::Shell(least) if least > command.access)
                    && (self.is_bound_by(rule, *access) || command.script.sight == Sight::Blind)
            };
            let mut restrictions = self.gate.rules.iter().filter(|rule| rule.decision != Decision::Allow);
            ((mode == Mode::Full && !self.gate.always_sandboxed) || (*access <= widest && is_spelt_out))
                && restrictions.find(is_restricted).is_none()
        };
        let offered =
            [Access::Host, Access::Network].into_iter().filter(|access| *access > command.access).find(is_offered);
        match offered.unwrap_or(command.access) {
            Access::Host => Confinement::Unconfined,
            Access::Network => Confinement::Network,
            Access::Sandbox if !self.runs_freely() && self.only_reads() => Confinement::ReadOnly,
            Access::Sandbox => Confinement::Workspace,
        }
    }

    /// The parts that nothing lets run with the access that the command asks for.
    pub(super) fn unpermitted<'c>(&self, command: &'c Command<'_>) -> impl Iterator<Item = &'c Part> {
        command.script.parts.iter().filter(|part| self.part_permit(command, part, command.access).is_none())
    }

    /// The redirects' targets that nothing lets the command reach.
    pub(super) fn unpermitted_targets(&self, command: &Command<'_>, access: Access) -> Vec<Touch> {
        let places = &self.gate.places;
        let touches = command.script.redirects.iter().flat_map(|redirect| redirect_touches(redirect, places));
        let is_free = |touch: &Touch| self.runs_freely() && places.is_within_reach(&touch.place.real, touch.usage);
        touches
            .filter(|touch| !self.is_harmless(touch, access) && !is_free(touch) && self.path_permit(touch).is_none())
            .collect()
    }

    pub(super) fn closed_ports(&self, command: &Command<'_>) -> impl Iterator<Item = u16> {
        command.ports.iter().copied().filter(|port| self.port_rule(*port).is_none())
    }

    /// Whether a rule with a pattern could ever allow `command`.
    pub(super) fn is_transparent(command: &Command<'_>) -> bool {
        command.script.sight == Sight::Clear
            && command.script.redirects.iter().all(|redirect| redirect.target.is_literal())
    }

    fn port_rule(&self, port: u16) -> Option<&'a Rule> {
        self.allow_rules().find(|rule| match (&rule.tools, &rule.filter) {
            (Tools::Exposing, Filter::Name(ports)) => ports.matches(&port.to_string()),
            (tools, _) => matches!(tools, Tools::Exposing),
        })
    }

    fn shell_rules(&self, access: Access) -> impl Iterator<Item = &'a Rule> + use<'a> {
        self.allow_rules().filter(move |rule| matches!(rule.tools, Tools::Shell(granted) if granted >= access))
    }

    /// What lets the whole command run with `access`. Readers alone earn nothing.
    fn permit(&self, command: &Command<'_>, access: Access) -> Option<Permit<'a>> {
        let by_parts = || {
            let permits = command.script.parts.iter().map(|part| self.part_permit(command, part, access));
            let mut permits = permits.collect::<Option<Vec<_>>>()?.into_iter();
            let for_redirect = || {
                let touches =
                    command.script.redirects.iter().flat_map(|redirect| redirect_touches(redirect, &self.gate.places));
                let rule =
                    touches.filter(|touch| touch.usage == Use::Writes).find_map(|touch| self.path_permit(&touch));
                rule.filter(|_| access == Access::Sandbox).map(Permit::Rule)
            };
            let permit = permits.find(|permit| !matches!(permit, Permit::Needless)).or_else(for_redirect);
            permit.filter(|_| self.unpermitted_targets(command, access).is_empty())
        };
        let bare = || self.shell_rules(access).find(|rule| matches!(rule.filter, Filter::Any)).map(Permit::Rule);
        Self::is_transparent(command).then(by_parts).flatten().or_else(bare)
    }

    fn part_permit(&self, command: &Command<'_>, part: &Part, access: Access) -> Option<Permit<'a>> {
        let plan = self.situation.scope.filter(|scope| self.runs_freely() && !scope.is_unread);
        let is_planned = plan.is_some_and(|scope| scope.lists(&command.script, part, access));
        (self.shell_rules(access).find(|rule| command.is_spelt_out_by(rule, part)).map(Permit::Rule))
            .or(is_planned.then_some(Permit::Plan))
            .or_else(|| self.needs_no_permit(part, access).then_some(Permit::Needless))
    }

    fn needs_no_permit(&self, part: &Part, access: Access) -> bool {
        let stays_within_reach =
            || argument_touches(part, &self.gate.places).iter().all(|touch| self.is_harmless(touch, access));
        let is_subverted = part.program() == "git" && !self.gate.trusts_git && !self.is_sandboxed();
        part.implied || (readers::is_reader(part) && !is_subverted && stays_within_reach())
    }

    /// In the sandbox a command may read what the sandbox shows, and has a temporary folder of its own.
    fn is_harmless(&self, Touch { usage, place }: &Touch, access: Access) -> bool {
        let is_confined = self.is_sandboxed() && access == Access::Sandbox;
        let is_within_reach = self.gate.places.is_within_reach(&place.real, Use::Reads);
        match usage {
            Use::Writes => is_confined && !is_within_reach && place.named.starts_with(Path::new("/tmp")),
            Use::Reads | Use::Looks => is_confined || is_within_reach,
        }
    }
}
