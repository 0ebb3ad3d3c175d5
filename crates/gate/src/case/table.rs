//! The modes' table: steps 1 and 6.

use signoff_protocol::{Access, Decision, Effect, Mode, Source};

use super::Case;
use crate::places::Use;
use crate::{Grounds, Verdict};

/// The columns of the table.
enum Kind {
    /// Needs no leave in any mode.
    Free,
    Edit,
    /// A command that stays in the sandbox.
    Shell,
    /// Network, host, other folders and MCP, with what the call does in words.
    Beyond {
        action: String,
        only_reads: bool,
    },
}

impl Case<'_> {
    fn kind(&self) -> Kind {
        let places = &self.gate.places;
        let beyond = |action: String, only_reads| Kind::Beyond { action, only_reads };
        match self.call.effect {
            Effect::Read(place) if places.is_within_reach(&place.real, Use::Reads) => Kind::Free,
            Effect::Read(place) => beyond(format!("reading {}, outside the workspace", place.real.display()), false),
            Effect::Write { place, .. } if places.is_within_reach(&place.real, Use::Writes) => Kind::Edit,
            Effect::Write { place, .. } => {
                beyond(format!("writing {}, outside the workspace", place.real.display()), false)
            }
            Effect::Directory { place, writable: false } if places.is_within_reach(&place.real, Use::Reads) => {
                Kind::Free
            }
            Effect::Directory { place, writable: false } => {
                beyond(format!("reading the folder {}", place.real.display()), true)
            }
            Effect::Directory { place, .. } => beyond(format!("writing in the folder {}", place.real.display()), false),
            Effect::Shell { access: Access::Host, .. } => beyond("running a command outside the sandbox".into(), false),
            Effect::Shell { access: Access::Network, .. } => beyond("running a command with the network".into(), false),
            Effect::Shell { expose_ports, .. } if expose_ports.is_empty() => Kind::Shell,
            Effect::Shell { expose_ports, .. } => {
                beyond(format!("exposing the ports {expose_ports:?} on this machine"), false)
            }
            Effect::Fetch { host } => beyond(format!("fetching from {host}"), true),
            Effect::Search => beyond("searching the web".into(), true),
            Effect::Github { repository, familiar: false } => beyond(format!("reading {repository} on GitHub"), true),
            Effect::Mcp { server, tool, read_only } => {
                beyond(format!("calling {tool} on the MCP server {server}"), *read_only)
            }
            Effect::Github { .. } | Effect::Agent { .. } | Effect::ProposePlan | Effect::Bookkeeping => Kind::Free,
        }
    }

    /// Step 1, with the refusal of plans by the modes that take none.
    pub(super) fn blocked(&self) -> Option<Verdict> {
        let mode = self.situation.mode;
        if *self.call.effect == Effect::ProposePlan && !matches!(mode, Mode::Plan | Mode::Build) {
            let instead =
                if mode == Mode::Discuss { "Describe the change in chat" } else { "Make the change directly" };
            return Some(Verdict::settled(
                Decision::Deny,
                Source::Mode,
                format!("Mode {mode} takes no plans. {instead}."),
            ));
        }
        if !mode.is_read_only() {
            return None;
        }
        let to_change = match mode {
            Mode::Plan => "To get it done, put it in a plan and call propose_plan.",
            _ => "Describe the change in chat; the user can switch modes.",
        };
        let (action, remedy) = match self.kind() {
            Kind::Free | Kind::Beyond { only_reads: true, .. } => return None,
            Kind::Shell if self.is_sandboxed() || self.only_reads() => return None,
            Kind::Shell => (
                "this command, since there is no sandbox here".to_owned(),
                "Use the file tools, or plain readers such as ls, cat, grep and git log within the workspace.",
            ),
            Kind::Edit => ("edits".to_owned(), to_change),
            Kind::Beyond { action, .. } if matches!(self.call.effect, Effect::Read(_)) => {
                (action, "Ask for its folder with request_directory.")
            }
            Kind::Beyond { action, .. } => (action, to_change),
        };
        let reason = format!("Mode {mode} is read-only and blocks {action}. {remedy}");
        Some(Verdict::settled(Decision::PlanBlocked, Source::Mode, reason))
    }

    /// Step 6.
    pub(super) fn by_table(&self) -> Verdict {
        let mode = self.situation.mode;
        let allow = |what: &str| Verdict::settled(Decision::Allow, Source::Mode, format!("Mode {mode} allows {what}."));
        let ask = |grounds, action: &str| Verdict {
            rules: self.suggestions(),
            ..Verdict::question(grounds, Source::Mode, format!("Mode {mode} needs approval for {action}."))
        };
        let is_unconfined = self.command.is_some() && !self.is_sandboxed();
        match self.kind() {
            Kind::Free => allow(self.call.tool),
            _ if mode == Mode::Full => allow("everything"),
            Kind::Edit if self.is_planned_edit() => {
                Verdict::settled(Decision::Allow, Source::Plan, "The approved plan covers this file.")
            }
            Kind::Edit if self.runs_freely() => allow("edits"),
            Kind::Edit => ask(Grounds::Table, "edits"),
            Kind::Shell if self.is_sandboxed() && self.runs_freely() => allow("commands in the sandbox"),
            Kind::Shell if self.is_sandboxed() && mode.is_read_only() => {
                allow("commands that cannot change the workspace")
            }
            Kind::Shell if self.only_reads() => allow("commands that only read"),
            Kind::Shell if is_unconfined => {
                ask(Grounds::Table, &format!("{}, since there is no sandbox here", self.in_question()))
            }
            Kind::Shell => ask(Grounds::Table, &self.in_question()),
            Kind::Beyond { action, .. } if mode == Mode::Auto && !is_unconfined => ask(Grounds::Classify, &action),
            Kind::Beyond { action, .. } => ask(Grounds::Table, &action),
        }
    }

    /// Whether the mode lets edits and sandboxed commands run without a question.
    pub(super) fn runs_freely(&self) -> bool {
        matches!(self.situation.mode, Mode::Build | Mode::Draft | Mode::AcceptEdits | Mode::Auto | Mode::Full)
    }

    /// Step 3 has stopped the edits in the workspace that the plan does not cover.
    fn is_planned_edit(&self) -> bool {
        let in_workspace = self.touches.iter().all(|touch| touch.place.real.starts_with(&self.gate.places.workspace));
        self.situation.mode == Mode::Build && in_workspace
    }
}
