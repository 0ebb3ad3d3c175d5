//! What the workspace must hold after each step, and what Signoff must say. It knows the docs, and none of the code.

mod past;

use std::collections::BTreeSet;

pub use past::{Edit, ExpectedReversal, Past};

use super::generate::workspace::committed;
use super::history::{Call, Change, Moment, Plan, Save, Step, Tool};
use super::tree::{Node, Tree, Writes, is_history, is_ignored, is_within, set};

pub struct Model {
    pub tree: Tree,
    pub sessions: Vec<Session>,
    pub past: Past,
    has_git: bool,
    turns: usize,
}

#[derive(Default)]
pub struct Session {
    /// The plan in force. Without one, the session is in `accept-edits`.
    pub plan: Option<Plan>,
    /// The number of each of its turns.
    pub turns: Vec<usize>,
    /// A change waits for a person to say whose it is.
    pub has_open_question: bool,
    /// The first turn that its next receipt covers.
    reports_from: usize,
}

impl Session {
    fn reported_turns(&self) -> Vec<usize> {
        self.turns.iter().copied().filter(|number| *number >= self.reports_from).collect()
    }
}

pub enum Expected {
    /// Signoff is not run.
    Nothing,
    Turns(Vec<ExpectedTurn>),
    Reversal(ExpectedReversal),
}

impl Expected {
    /// What is to come of the step, for counting.
    pub fn kinds(&self) -> Vec<&'static str> {
        match self {
            Self::Turns(turns) => turns.iter().filter(|turn| turn.needs_person).map(|_| "turns with strays").collect(),
            Self::Reversal(reversal) if !reversal.conflicts.is_empty() => vec!["reversals with conflicts"],
            _ => Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct ExpectedTurn {
    pub number: usize,
    pub session: usize,
    pub has_new_plan: bool,
    pub changed_files: bool,
    pub needs_person: bool,
    /// Whether the plan's check, if there is one, fails on the final tree.
    pub check_fails: bool,
    /// The agent's edits that the receipt covers, oldest first.
    pub edits: Vec<Edit>,
    /// Those of this turn, which are all that a receipt without the plan covers.
    pub own_edits: Vec<Edit>,
    /// Paths that the receipt must name somewhere, each with the reason.
    pub named: Vec<(String, &'static str)>,
    /// What was put back. Its content must be kept.
    pub put_back: Vec<Node>,
}

pub struct RunningTurn {
    pub number: usize,
    pub session: usize,
    pub was_killed: bool,
    /// What git does not have, and was there before a call changed it.
    changed_data: Vec<String>,
    expected: ExpectedTurn,
}

impl Model {
    pub fn new(tree: Tree, has_git: bool) -> Self {
        Self { tree, sessions: Vec::new(), past: Past::default(), has_git, turns: 0 }
    }

    /// Any step but a turn, which the model follows call by call.
    pub fn take(&mut self, step: &Step) -> Expected {
        Expected::Reversal(match step {
            Step::Turn(_) => unreachable!("a turn is told to the model as it is made up"),
            Step::Save(save) => {
                self.save(save);
                return Expected::Nothing;
            }
            Step::Undo => self.past.undo(&mut self.tree),
            Step::Skip => self.past.skip_and_undo(&mut self.tree),
            Step::Redo => self.past.redo(&mut self.tree),
            Step::Rewind { session, turn } => {
                self.past.rewind(&mut self.tree, &self.sessions[*session].turns[turn - 1..])
            }
        })
    }

    pub fn save(&mut self, save: &Save) {
        set(&mut self.tree, &save.path, save.node.clone());
    }

    /// A plan ends when its work is gone. The model does not say how much must go, so such a session plans anew.
    pub fn may_have_ended_its_plan(&self, session: usize) -> bool {
        self.past.has_lost_work(&self.sessions[session].reported_turns(), &self.tree)
    }

    /// `is_alongside`: it runs while the turn before it does.
    pub fn begin_turn(&mut self, resumed: Option<usize>, plan: Option<Plan>, is_alongside: bool) -> RunningTurn {
        self.turns += 1;
        let (number, has_new_plan) = (self.turns, plan.is_some());
        let index = resumed.unwrap_or(self.sessions.len());
        if resumed.is_none() {
            self.sessions.push(Session::default());
        }
        let session = &mut self.sessions[index];
        session.turns.push(number);
        if has_new_plan || session.plan.is_none() {
            (session.plan, session.reports_from) = (plan, number);
        }
        self.past.begin_turn(number, is_alongside);
        let expected = ExpectedTurn { number, session: index, has_new_plan, ..ExpectedTurn::default() };
        RunningTurn { number, session: index, was_killed: false, changed_data: Vec::new(), expected }
    }

    pub fn call(&mut self, turn: &mut RunningTurn, call: &Call) {
        let during = call.pause.as_ref().filter(|pause| pause.moment != Moment::BeforeTheCall);
        let save = during.and_then(|pause| pause.save.as_ref());
        let is_shared = |path: &str| save.is_some_and(|save| save.path == path);
        let strays = self.strays(turn, &call.writes);
        turn.expected.needs_person |= !strays.is_empty();

        for (path, after) in &call.writes {
            let before = self.tree.get(path).cloned();
            if is_shared(path) {
                self.sessions[turn.session].has_open_question = true;
                turn.expected.named.push((path.clone(), "both the command and the user wrote it"));
                self.past.record(
                    turn.number,
                    Edit { path: path.clone(), before, after: save.unwrap().node.clone(), is_shared: true },
                );
            } else if strays.contains(path) {
                let was_carried_out = matches!(call.tool, Tool::Shell(_));
                // What was only moved is back in the tree.
                let is_new = |node: &Node| strays.iter().all(|origin| self.tree.get(origin) != Some(node));
                turn.expected.put_back.extend(after.clone().filter(|node| was_carried_out && is_new(node)));
            } else if is_within(path, "out") {
                set(&mut self.tree, path, after.clone());
            } else {
                if before.is_some() && (is_ignored(path) || is_history(path)) {
                    turn.changed_data.push(path.clone());
                }
                set(&mut self.tree, path, after.clone());
                self.past
                    .record(turn.number, Edit { path: path.clone(), before, after: after.clone(), is_shared: false });
            }
        }
        if let Some(save) = save {
            self.save(save);
            // A server of the user's may write to ignored files all day, which is no news.
            if during.is_some_and(|pause| !pause.kills) && !is_ignored(&save.path) {
                turn.expected.named.push((save.path.clone(), "the user changed it while a command ran"));
            }
        }
    }

    pub fn end_turn(&mut self, mut turn: RunningTurn) -> ExpectedTurn {
        let session = &self.sessions[turn.session];
        let needed = session.plan.as_ref().and_then(|plan| plan.needs.as_ref());
        let edits = self.past.edits_of(&session.reported_turns());
        let data = turn.changed_data.into_iter().filter(|path| past::is_changed_by(&edits, path));
        turn.expected.named.extend(data.map(|path| (path, "it is data that git does not have, and it was changed")));
        ExpectedTurn {
            check_fails: needed.is_some_and(|path| !self.is_file(path)),
            changed_files: self.past.has_changed_files(turn.number),
            own_edits: self.past.edits_of(&[turn.number]),
            edits,
            ..turn.expected
        }
    }

    /// As `test -f` sees it, which follows a link.
    fn is_file(&self, path: &str) -> bool {
        match self.tree.get(path) {
            Some(Node::Link(target)) => !path.contains('/') && matches!(self.tree.get(target), Some(Node::File { .. })),
            node => node.is_some(),
        }
    }

    /// What is put back, or refused, when nobody is there to ask.
    fn strays(&self, turn: &RunningTurn, writes: &Writes) -> BTreeSet<String> {
        let own = writes.iter().filter(|(path, node)| self.is_stray(turn, path, node.as_ref()));
        let mut strays: BTreeSet<_> = own.map(|(path, _)| path.clone()).collect();
        // What is ignored may have been made from a stray, and goes with it.
        let plan = self.sessions[turn.session].plan.as_ref().filter(|_| !strays.is_empty());
        let follows = |(path, node): &(&String, &Option<Node>)| {
            let change = Change::between(self.tree.get(*path), node.as_ref());
            is_ignored(path) && plan.is_some_and(|plan| !plan.covers(path, change))
        };
        let followers: Vec<_> = writes.iter().filter(follows).map(|(path, _)| path.clone()).collect();
        // A move is put back whole.
        let is_origin = |(path, node): &(&String, &Option<Node>)| {
            let has_arrived = |follower: &String| writes[follower].as_ref() == self.tree.get(*path);
            // Of a file with two names, the one that was moved may be a stray already.
            let has_stray_twin = strays.iter().any(|stray| self.tree.get(stray) == self.tree.get(*path));
            node.is_none() && followers.iter().any(has_arrived) && !has_stray_twin
        };
        let origins: Vec<_> = writes.iter().filter(is_origin).map(|(path, _)| path.clone()).collect();
        strays.extend(origins);
        strays.extend(followers);
        strays
    }

    pub fn is_stray(&self, turn: &RunningTurn, path: &str, after: Option<&Node>) -> bool {
        let Some(plan) = &self.sessions[turn.session].plan else { return false };
        let before = self.tree.get(path);
        let change = Change::between(before, after);
        let has_users_line = before.is_some_and(|node| node.content().contains("user-"));
        let is_discarded = self.has_git && has_users_line && after.is_some() && after == committed().get(path);
        // Tests write to ignored files, which is no stray unless the plan has other intentions for them.
        let is_free = is_ignored(path) && plan.targets.iter().all(|(target, _)| !is_within(path, target));
        let loses_data = before.is_some_and(|before| after.is_none_or(|after| after.size() * 2 < before.size()));
        is_discarded || (!plan.covers(path, change) && (!is_free || loses_data))
    }

    /// Whether a line that the user wrote would be in no file afterwards.
    pub fn loses_users_lines(&self, writes: &Writes) -> bool {
        let lines = writes.keys().filter_map(|path| self.tree.get(path)).flat_map(|node| node.content().lines());
        let mut of_user = lines.filter(|line| line.starts_with("user-"));
        self.has_git && of_user.any(|line| !writes.values().flatten().any(|node| node.content().contains(line)))
    }
}
