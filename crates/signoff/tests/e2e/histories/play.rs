//! Carries a history's steps out with the real binary, and gathers what it said.

use std::collections::BTreeMap;
use std::fs;
use std::sync::{Arc, LazyLock, Mutex};

use signoff_testkit::{
    self as kit, Barrier, Haystack, Held, Hold, Message, ModelRequest, Project, Run, Running, Value, json, wait_until,
};

use super::generate::workspace::{TWINS, Workspace, committed};
use super::history::{Change, Moment, Pause, Plan, Save, Step, Tool, Turn, WAIT};
use super::tree::FILLER;
use crate::{in_tier, project};

/// The replies of each turn, by the turn's number.
type Replies = Arc<Mutex<BTreeMap<usize, Vec<kit::Step>>>>;

pub struct Stage {
    pub project: Project,
    replies: Replies,
    /// The id of each session so far.
    sessions: BTreeMap<usize, String>,
}

pub fn prompt(turn: usize) -> String {
    format!("Do task {turn}.")
}

impl Stage {
    pub fn new(workspace: &Workspace) -> Self {
        let project = in_tier(project(), workspace.tier);
        workspace
            .tree
            .iter()
            .filter(|(path, _)| *path != TWINS[1])
            .for_each(|(path, node)| node.write(&project.path(path)));
        if workspace.tree.contains_key(TWINS[1]) {
            fs::hard_link(project.path(TWINS[0]), project.path(TWINS[1])).unwrap();
        }
        if workspace.has_git {
            REPOSITORY.iter().for_each(|(path, bytes)| project.write(path, bytes));
        }
        if workspace.is_large {
            crate::large::fill(&project.path(FILLER));
        }
        let replies = Replies::default();
        let known = Arc::clone(&replies);
        project.model.otherwise(kit::compute(move |request| reply(request, &known.lock().unwrap())));
        Self { project, replies, sessions: BTreeMap::new() }
    }

    /// Gives the step's run, and then that of a run beside it.
    pub fn play(&mut self, step: &Step) -> Vec<Run> {
        match step {
            Step::Turn(turn) => self.turn(turn),
            Step::Save(save) => {
                self.save(save);
                Vec::new()
            }
            Step::Undo => vec![self.project.run(&["undo", "--json", "--yes"])],
            Step::Skip => vec![self.project.run(&["undo", "--json", "--skip", "--yes"])],
            Step::Redo => vec![self.project.run(&["redo", "--json", "--yes"])],
            Step::Rewind { session, turn } => {
                vec![self.project.run(&["sessions", "rewind", &self.sessions[session], &turn.to_string(), "--files"])]
            }
        }
    }

    pub fn save(&self, Save { path, node, by_renaming }: &Save) {
        let (path, draft) = (self.project.path(path), self.project.path(format!("{path}~")));
        match node {
            None => fs::remove_file(path).unwrap_or_default(),
            Some(node) if *by_renaming => {
                node.write(&draft);
                fs::rename(draft, path).unwrap();
            }
            Some(node) => node.write(&path),
        }
    }

    fn turn(&mut self, turn: &Turn) -> Vec<Run> {
        let (mut running, stops) = self.start(turn);
        let mut other_run = None;
        for (pause, stop) in stops {
            // A run that ends early is judged by what it left.
            let held = match &stop {
                Stop::InCommand(hold) => hold.reached_unless(|| running.has_ended()),
                Stop::InModel(barrier) => {
                    wait_until("the model is asked", || barrier.is_reached() || running.has_ended());
                    None
                }
            };
            if running.has_ended() {
                break;
            }
            if pause.kills {
                running.kill();
                held.into_iter().for_each(Held::wait_until_ended);
                pause.save.iter().for_each(|save| self.save(save));
                running =
                    self.project.spawn(&["run", "--json", "--approve", "--resume", &self.sessions[&turn.session]]);
            } else {
                pause.save.iter().for_each(|save| self.save(save));
                match &pause.other_run {
                    Some(other) => other_run = Some(self.run_alongside(other, &mut running, held)),
                    None => drop(held),
                }
            }
            if let Stop::InModel(barrier) = stop {
                barrier.release();
            }
        }
        [running].into_iter().chain(other_run).map(Running::finish).collect()
    }

    /// Starts a second run while the first is in the middle of its last command, and lets the first go on.
    fn run_alongside(&mut self, turn: &Turn, first: &mut Running, first_held: Option<Held>) -> Running {
        let stands_still = |running: &mut Running| running.has_ended() || is_waiting(running);
        let (mut second, stops) = self.start(turn);
        let Some((_, Stop::InCommand(hold))) = stops.first() else {
            wait_until("the second run ends or waits its turn", || stands_still(&mut second));
            return second;
        };
        let second_held = hold.reached_unless(|| stands_still(&mut second));
        drop(first_held);
        wait_until("the first run ends or waits its turn", || stands_still(first));
        drop(second_held.or_else(|| hold.reached_unless(|| second.has_ended())));
        second
    }

    fn start<'a>(&mut self, turn: &'a Turn) -> (Running, Vec<(&'a Pause, Stop)>) {
        let (mut replies, mut stops) = (Vec::from_iter(turn.plan.as_ref().map(proposal)), Vec::new());
        for call in &turn.calls {
            let stop = call.pause.as_ref().map(|pause| match pause.moment {
                Moment::BeforeTheCall => Stop::InModel(Barrier::new()),
                Moment::AsTheCommandStarts | Moment::AsTheCommandEnds => Stop::InCommand(Hold::new()),
            });
            let reply = match (&call.tool, &stop) {
                (Tool::Edit { path, old, new }, _) => kit::edit(path, old, new),
                (Tool::Write { path, text }, _) => kit::write(path, text),
                (Tool::Shell(script), Some(Stop::InCommand(hold))) => {
                    kit::shell(&script.replace(WAIT, &hold.command()))
                }
                (Tool::Shell(script), _) => kit::shell(script),
            };
            replies.push(if let Some(Stop::InModel(barrier)) = &stop { reply.wait_for(barrier) } else { reply });
            stops.extend(call.pause.as_ref().zip(stop));
        }
        self.replies.lock().unwrap().insert(turn.number, replies);

        let flags = match self.sessions.get(&turn.session) {
            Some(id) => ["--resume", id],
            None => ["--mode", if turn.plan.is_some() { "plan" } else { "accept-edits" }],
        };
        let mut running = self.project.spawn(&["run", "--json", "--approve", flags[0], flags[1], &prompt(turn.number)]);
        self.sessions.insert(turn.session, running.wait_for("session_started")["session_id"].haystack());
        (running, stops)
    }

    pub fn log_of(&self, session: usize) -> String {
        let is_its = |path: &std::path::PathBuf| path.file_stem().is_some_and(|stem| *stem == *self.sessions[&session]);
        self.project.read(self.project.log_files().into_iter().find(is_its).unwrap())
    }
}

/// Whether the run has said that it waits for another run in its workspace.
fn is_waiting(running: &Running) -> bool {
    running.stdout().contains("Waiting for another session")
}

/// Where a run stands still.
enum Stop {
    InModel(Barrier),
    InCommand(Hold),
}

/// The files of a `.git` that holds the one commit. Copying them is cheaper than running git for each history.
static REPOSITORY: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let project = project();
    committed().iter().for_each(|(path, node)| node.write(&project.path(path)));
    let project = project.git();
    let with_content = |path: &str| (path.to_owned(), fs::read(project.path(path)).unwrap());
    project.sh("find .git -type f").lines().map(with_content).collect()
});

fn proposal(plan: &Plan) -> kit::Step {
    let action = |change| match change {
        Change::Create => "create",
        Change::Modify => "modify",
        Change::Delete => "delete",
    };
    let targets: Vec<_> = plan.targets.iter().map(|(path, change)| (path.as_str(), action(*change))).collect();
    let mut proposed: Value = kit::plan(&targets, &[]);
    proposed["checks"] = json!(Vec::from_iter(plan.check()));
    kit::propose(proposed)
}

/// Goes by the conversation alone, so it serves two runs at once, and a run that is resumed.
fn reply(request: &ModelRequest, replies: &BTreeMap<usize, Vec<kit::Step>>) -> kit::Step {
    let mut calls_made = 0;
    for message in request.messages().iter().rev() {
        match message {
            Message::Call { .. } => calls_made += 1,
            Message::User(text) => {
                if let Some((_, steps)) = replies.iter().rfind(|(turn, _)| text.contains(&prompt(**turn))) {
                    return steps.get(calls_made).cloned().unwrap_or(kit::say("Done."));
                }
            }
            _ => {}
        }
    }
    kit::http_error(400, "the conversation holds no task")
}
