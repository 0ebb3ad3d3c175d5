//! Makes up a turn: its plan, its calls, and what else happens while it runs.
//!
//! Calls come first, and the plan grows to cover most of them. Those that it does not cover are the strays.

use std::collections::BTreeSet;

use super::Generator;
use super::operations::{Kind, Operation};
use crate::histories::history::{Call, Change, Moment, Pause, Plan, Save, Tool, Turn, WAIT};
use crate::histories::model::{ExpectedTurn, Model, RunningTurn};
use crate::histories::tree::{Node, Tree, Writes, is_ignored, is_within, set};

/// Most draws fit, so this many fail only where the tree has next to nothing left.
const MAX_DRAWS: usize = 20;

/// A turn in the making.
struct Draft {
    turn: Turn,
    running: RunningTurn,
    /// The tree that the plan will be vetted against.
    start: Tree,
    /// Paths that this turn has used. The plan can no longer grow to cover them.
    used: BTreeSet<String>,
    /// Paths that belong to another run.
    taken: BTreeSet<String>,
}

impl Generator {
    /// Gives what must come of the turn, and then of the run beside it, if there is one.
    pub(super) fn turn(&mut self, model: &mut Model) -> (Turn, Vec<ExpectedTurn>) {
        self.has_two_runs = self.turns_left > 0 && self.random.u32(..100) < 25;
        let mut first = self.draft(model, BTreeSet::new());
        if !self.has_two_runs {
            return (first.turn, vec![model.end_turn(first.running)]);
        }

        self.turns_left -= 1;
        let mut expected = vec![model.end_turn(first.running)];
        let second = self.draft(model, first.used);
        expected.push(model.end_turn(second.running));
        let pause = first.turn.calls.iter_mut().find_map(|call| call.pause.as_mut());
        pause.unwrap().other_run = Some(Box::new(second.turn));
        (first.turn, expected)
    }

    fn draft(&mut self, model: &mut Model, taken: BTreeSet<String>) -> Draft {
        let last = model.sessions.len().checked_sub(1).filter(|last| !model.sessions[*last].has_open_question);
        let resumed = last.filter(|_| !self.has_two_runs && self.random.bool());
        let has_new_plan = match resumed {
            Some(session) => {
                model.sessions[session].plan.is_some() && (self.random.bool() || model.may_have_ended_its_plan(session))
            }
            None => self.random.u32(..100) < 70,
        };
        // A plan needs a target, whatever its calls turn out to be.
        let plan =
            has_new_plan.then(|| Plan { targets: vec![(self.fresh_name("", ".txt"), Change::Create)], needs: None });
        let running = model.begin_turn(resumed, plan.clone(), !taken.is_empty());
        let turn = Turn { number: running.number, session: running.session, plan, calls: Vec::new() };
        // The first of two runs always waits for the second, which may wait in its turn, so that their commands overlap.
        let must_wait = self.has_two_runs && (taken.is_empty() || self.random.bool());
        let mut draft = Draft { turn, running, start: model.tree.clone(), used: BTreeSet::new(), taken };

        let calls = self.random.choice([1, 1, 2, 2, 3]).unwrap();
        for index in 0..calls {
            let is_last = index + 1 == calls;
            let moment = match self.random.u32(..100) {
                draw if must_wait && is_last => {
                    Some([Moment::AsTheCommandStarts, Moment::AsTheCommandEnds][draw as usize % 2])
                }
                _ if self.has_two_runs => None,
                0..8 => Some(Moment::BeforeTheCall),
                8..18 => Some(Moment::AsTheCommandStarts),
                18..32 => Some(Moment::AsTheCommandEnds),
                _ => None,
            };
            let call = self.call(model, &mut draft, moment, is_last);
            draft.turn.calls.push(call);
        }
        self.add_check(model, &mut draft);
        draft
    }

    fn call(&mut self, model: &mut Model, draft: &mut Draft, moment: Option<Moment>, is_last: bool) -> Call {
        // What a killed command leaves is settled only as the session resumes, so no call builds on it.
        let can_kill =
            !self.has_two_runs && !draft.running.was_killed && (is_last || moment == Some(Moment::BeforeTheCall));
        let kills = can_kill && moment.is_some() && self.random.u32(..100) < 35;
        draft.running.was_killed |= kills;
        let mut pause = moment.map(|moment| Pause { moment, kills, save: None, other_run: None });

        if let Some(pause) = pause.as_mut().filter(|pause| pause.moment == Moment::BeforeTheCall) {
            pause.save = self.save(&model.tree);
            pause.save.iter().for_each(|save| model.save(save));
        }
        let is_command = moment.is_some_and(|moment| moment != Moment::BeforeTheCall) || self.random.u32(..100) < 70;
        let edit = (0..MAX_DRAWS).take_while(|_| !is_command).find_map(|_| self.edit(model, draft));
        let call = match edit {
            Some((tool, writes)) => Call { tool, writes, pause },
            None => self.command(model, draft, pause),
        };
        model.call(&mut draft.running, &call);
        self.favourites.extend(call.writes.keys().cloned());
        call
    }

    /// A call of a file tool.
    fn edit(&mut self, model: &mut Model, draft: &mut Draft) -> Option<(Tool, Writes)> {
        let (tool, path, node) = if self.random.u32(..100) < 70 {
            let (path, index) = self.line_of(&model.tree).filter(|(path, _)| !is_ignored(path))?;
            let (old, new) = (model.tree[&path].lines()?[index].to_owned(), self.fresh_line("agent"));
            let node = model.tree[&path].with_line(index, &new);
            (Tool::Edit { path: path.clone(), old, new }, path, node)
        } else {
            let (path, node) = self.new_document("agent");
            (Tool::Write { path: path.clone(), text: node.content().to_owned() }, path, node)
        };
        let writes = Writes::from([(path.clone(), Some(node))]);
        let operation = Operation { script: String::new(), writes, subjects: vec![path], kind: Kind::Ordinary };
        self.admit(model, draft, &operation).then_some((tool, operation.writes))
    }

    /// A command of one or two operations on different paths, and perhaps some build output.
    fn command(&mut self, model: &mut Model, draft: &mut Draft, mut pause: Option<Pause>) -> Call {
        let (mut scripts, mut writes) = (Vec::new(), Writes::new());
        let wanted = self.random.usize(1..=2);
        for _ in 0..MAX_DRAWS {
            if scripts.len() == wanted {
                break;
            }
            let Some(operation) = self.operation(&model.tree) else { continue };
            // A link that one operation moves may be the other's way to its file.
            let moves_link =
                |writes: &Writes| writes.keys().any(|path| matches!(model.tree.get(path), Some(Node::Link(_))));
            let is_apart = !moves_link(&writes) && operation.writes.keys().all(|path| !writes.contains_key(path));
            if is_apart && self.admit(model, draft, &operation) {
                scripts.push(operation.script);
                writes.extend(operation.writes);
            }
        }
        if !self.has_two_runs && self.random.u32(..100) < 15 {
            let output = self.build_output();
            scripts.push(output.script);
            writes.extend(output.writes);
        }

        match pause.as_mut() {
            Some(pause) if pause.moment != Moment::BeforeTheCall => {
                let starts = pause.moment == Moment::AsTheCommandStarts;
                scripts.insert(if starts { 0 } else { scripts.len() }, WAIT.to_owned());
                if starts && pause.kills {
                    writes.clear();
                }
                if !self.has_two_runs {
                    pause.save = self.save_during_command(model, draft, &writes, pause);
                }
            }
            _ => {}
        }
        // The comment keeps two like commands from being taken for a model that goes in circles.
        let script = format!("set -e; {} # {}", scripts.join("; "), self.fresh_line("call-")).replace(";  #", " #");
        Call { tool: Tool::Shell(script), writes, pause }
    }

    /// Mostly to a file that the command leaves alone. Now and then both write one that the plan does not cover.
    fn save_during_command(&mut self, model: &Model, draft: &Draft, writes: &Writes, pause: &Pause) -> Option<Save> {
        let is_stray_text = |(path, node): &(&String, &Option<Node>)| {
            let is_text = |node: Option<&Node>| node.is_some_and(|node| node.lines().is_some());
            let were_both_text = is_text(model.tree.get(*path)) && is_text(node.as_ref());
            were_both_text && model.is_stray(&draft.running, path, node.as_ref())
        };
        let shared = writes.iter().find(is_stray_text).filter(|_| writes.len() == 1);
        if let Some((path, node)) = shared
            && pause.moment == Moment::AsTheCommandEnds
            && !pause.kills
        {
            let mut tree = model.tree.clone();
            set(&mut tree, path, node.clone());
            return Some(self.save_line(&tree, path.clone(), 0));
        }
        // The user's editor would make a folder again that the command has removed.
        let folder_of = |path: &str| path.split_once('/').map(|(folder, _)| folder.to_owned());
        let emptied: Vec<_> =
            writes.iter().filter(|(_, node)| node.is_none()).filter_map(|(path, _)| folder_of(path)).collect();
        let is_apart =
            |save: &Save| !writes.contains_key(&save.path) && !emptied.iter().any(|it| is_within(&save.path, it));
        let tries = if pause.kills && self.random.bool() { 0 } else { MAX_DRAWS };
        (0..tries).find_map(|_| self.save(&model.tree).filter(is_apart))
    }

    /// Says whether the operation has one right outcome here. If so, the plan may have grown to cover it.
    fn admit(&mut self, model: &mut Model, draft: &mut Draft, operation: &Operation) -> bool {
        let overlaps = |paths: &BTreeSet<String>| {
            let mut subjects = operation.subjects.iter();
            subjects.any(|subject| paths.iter().any(|path| is_within(path, subject) || is_within(subject, path)))
        };
        if overlaps(&draft.taken) {
            return false;
        }
        // Whether losing an uncommitted line of the user's is asked about is clear only where git discards it.
        let is_held_to_plan = model.sessions[draft.turn.session].plan.is_some();
        if is_held_to_plan && operation.kind != Kind::Discard && model.loses_users_lines(&operation.writes) {
            return false;
        }

        let targets = targets_for(operation, &draft.start, &model.tree);
        let grows = !overlaps(&draft.used) && self.random.u32(..100) < 65;
        let earlier = draft.turn.plan.clone();
        if let Some((plan, targets)) = draft.turn.plan.as_mut().zip(targets).filter(|_| grows) {
            plan.targets.extend(targets);
            model.sessions[draft.turn.session].plan = Some(plan.clone());
        }
        // Half a move, or half a folder, could be put back in more than one right way.
        let is_made_ignored =
            |path: &str| operation.kind == Kind::Move && is_ignored(path) && !model.tree.contains_key(path);
        let judged = operation.writes.iter().filter(|(path, _)| !is_made_ignored(path));
        let verdicts: BTreeSet<_> =
            judged.map(|(path, node)| model.is_stray(&draft.running, path, node.as_ref())).collect();
        if verdicts.len() > 1 {
            if earlier.is_some() {
                model.sessions[draft.turn.session].plan.clone_from(&earlier);
                draft.turn.plan = earlier;
            }
            return false;
        }
        draft.used.extend(operation.subjects.iter().cloned());
        true
    }

    /// The check is about a file that the turn wrote, which fails if that was put back.
    fn add_check(&mut self, model: &mut Model, draft: &mut Draft) {
        let written = draft.turn.calls.iter().flat_map(|call| &call.writes);
        let mut files =
            written.filter(|(path, node)| matches!(node, Some(Node::File { .. })) && !is_within(path, "out"));
        let wants_check = self.random.u32(..100) < 25;
        if let Some(plan) = draft.turn.plan.as_mut().filter(|_| wants_check) {
            plan.needs = files.next().map(|(path, _)| path.clone());
            model.sessions[draft.turn.session].plan = Some(plan.clone());
        }
        // Another run must find something to keep clear of, even if no draw fitted.
        draft.used.insert(".gitignore".to_owned());
    }
}

/// What a plan must name to cover the operation; `None` if vetting would refuse that.
fn targets_for(operation: &Operation, start: &Tree, now: &Tree) -> Option<Vec<(String, Change)>> {
    let target = |subject: &String| {
        let (path, node) = operation.writes.iter().find(|(path, _)| is_within(path, subject))?;
        let change = Change::between(now.get(path), node.as_ref());
        // To plan to modify a link is to plan to modify what it leads to.
        let means_another = change == Change::Modify && matches!(start.get(path), Some(Node::Link(_)));
        (start.contains_key(path) == (change != Change::Create) && !means_another).then(|| (subject.clone(), change))
    };
    operation.subjects.iter().map(target).collect()
}
