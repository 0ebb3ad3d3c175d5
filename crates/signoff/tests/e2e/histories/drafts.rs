//! Histories in which the work is done in a draft. The real tree must not change until that is applied; then it must
//! be the three-way merge, or unchanged where there is a conflict; and undo must give back what the user had.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use signoff_testkit::{self as kit, Barrier, Run};

use super::Tally;
use super::generate::Generator;
use super::generate::draft::DraftHistory;
use super::generate::workspace::Workspace;
use super::play::Stage;
use super::rules::{self, Breach, Rule, Verdict};
use super::tree::{self, Node, Tree, differences, is_history, set};

pub fn try_history(seed: u64, tiers: &[&'static str], tally: &Tally) -> Verdict {
    let mut random = fastrand::Rng::with_seed(seed);
    let workspace = Workspace::generate(&mut random, tiers);
    let history = Generator::new(random, workspace.has_git, true).draft_history(&workspace.tree);
    let merged = merge(&workspace.tree, &history.drafted, &history.saved);
    let kinds = [
        ("drafts", true),
        ("conflicts", merged.is_none()),
        ("kills during the work", history.killed_after.is_some()),
        ("kills while applying", history.apply_is_killed_after.is_some()),
    ];
    kinds.iter().filter(|(_, is_so)| *is_so).for_each(|(kind, _)| *tally.lock().unwrap().entry(kind).or_default() += 1);

    let played = catch_unwind(AssertUnwindSafe(|| play(&workspace, &history, merged.as_ref())));
    let verdict = played.unwrap_or_else(|panic| {
        Err(Breach {
            rule: Rule::TheHistoryCanBePlayed,
            detail: panic.downcast_ref::<String>().cloned().unwrap_or_default(),
        })
    });
    verdict.map_err(|Breach { rule, detail }| {
        let DraftHistory { scripts, killed_after, saves, apply_is_killed_after, .. } = &history;
        let saves: Vec<_> = saves.iter().map(ToString::to_string).collect();
        let story = format!("in a draft: {scripts:#?}, killed after {killed_after:?}\n{saves:#?}\napplying is killed after {apply_is_killed_after:?} us");
        Breach { rule, detail: format!("=== HISTORY_SEEDS={seed}\n{workspace}\n{story}\nIt breaks {rule:?}: {detail}\n\n") }
    })
}

fn play(workspace: &Workspace, history: &DraftHistory, merged: Option<&Tree>) -> Verdict {
    let stage = Stage::new(workspace);
    let holds = |expected: &Tree| rules::the_tree_is_right(expected, &tree::read(stage.project.root()), &[]);
    let is_empty = history.drafted == workspace.tree;
    make_draft(&stage, history).exits(if is_empty { 0 } else { 3 });
    holds(&workspace.tree)?;
    if is_empty {
        return Ok(());
    }
    history.saves.iter().for_each(|save| stage.save(save));

    let apply = ["drafts", "apply", "--json"];
    if let Some(microseconds) = history.apply_is_killed_after.filter(|_| merged.is_some()) {
        let mut applying = stage.project.spawn(&apply);
        applying.wait_for("draft_resolved");
        std::thread::sleep(Duration::from_micros(microseconds));
        applying.kill();
    }
    let is_left = !stage.project.run(&["drafts"]).stdout.is_empty();
    let Some(merged) = merged else {
        stage.project.run(&apply).exits(3);
        assert!(is_left && !stage.project.run(&["drafts"]).stdout.is_empty(), "a draft that conflicts was not kept");
        return holds(&history.saved);
    };
    if is_left {
        stage.project.run(&apply).exits(0);
    }
    holds(merged)?;
    let logs = stage.project.log_files();
    if history.apply_is_killed_after.is_some() {
        return Ok(());
    }
    logs.iter().try_for_each(|log| rules::the_log_reads_back(&stage.project.read(log)).map(drop))?;
    // A repository's history is never taken back by undo.
    if differences(merged, &history.saved).into_iter().any(is_history) {
        return Ok(());
    }
    stage.project.run(&["undo", "--yes"]).exits(0);
    holds(&history.saved)
}

fn make_draft(Stage { project, .. }: &Stage, history: &DraftHistory) -> Run {
    let mut steps: Vec<_> =
        history.scripts.iter().map(|script| kit::shell(script)).chain([kit::say("Done.")]).collect();
    // A command that destroys work asks, even in a draft.
    let flags = ["run", "--json", "--allow", "Bash(git checkout -q -- src/b.txt)"];
    let start = [&flags[..], &["--mode", "draft", "Do it."]].concat();
    let Some(count) = history.killed_after else {
        project.model.push(steps);
        return project.run(&start);
    };
    let barrier = Barrier::new();
    steps.insert(count, kit::say("Never heard.").wait_for(&barrier));
    project.model.push(steps);
    let running = project.spawn(&start);
    barrier.wait_until_reached();
    running.kill();
    barrier.release();
    project.run(&[&flags[..], &["--continue"]].concat())
}

/// `None` if there is a conflict.
fn merge(base: &Tree, drafted: &Tree, saved: &Tree) -> Option<Tree> {
    let mut merged = saved.clone();
    for path in differences(base, drafted) {
        let node = match (base.get(path), drafted.get(path), saved.get(path)) {
            (old, new, theirs) if theirs == old || theirs == new => new.cloned(),
            (Some(old), Some(new), Some(theirs)) => Some(merge_lines(old, new, theirs)?),
            _ => return None,
        };
        set(&mut merged, path, node);
    }
    Some(merged)
}

fn merge_lines(old: &Node, new: &Node, theirs: &Node) -> Option<Node> {
    let (old_lines, new_lines, their_lines) = (old.lines()?, new.lines()?, theirs.lines()?);
    let line = |((old, new), theirs)| match (old == new, old == theirs) {
        (true, _) => Some(theirs),
        (_, true) => Some(new),
        _ => None,
    };
    let is_in_step = old_lines.len() == new_lines.len();
    let lines: Option<Vec<&str>> = old_lines.into_iter().zip(new_lines).zip(their_lines).map(line).collect();
    lines.filter(|_| is_in_step).map(|lines| new.with_lines(&lines))
}
