//! The four rules, as comparisons of what happened with what the model expects.

use std::collections::BTreeSet;
use std::path::Path;

use signoff_testkit::{Haystack, Run, Value, of_type};

use super::model::{Edit, ExpectedReversal, ExpectedTurn};
use super::play::prompt;
use super::tree::{self, Node, Tree, differences, is_history, is_ignored, is_spacer, is_within};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// Signoff never destroys content that it holds no copy of.
    NothingIsLost,
    /// It reverts only what it did, and only what it showed.
    OnlyItsOwnIsReverted,
    /// The receipt describes the final tree, and names whatever could not be restored.
    TheReceiptIsTrue,
    /// What the user chose or typed is in the log, and the log always reads back.
    TheLogReadsBack,
    /// A hang, or a command of the history that failed. No rule could be judged.
    TheHistoryCanBePlayed,
}

#[derive(Debug)]
pub struct Breach {
    pub rule: Rule,
    pub detail: String,
}

pub type Verdict = Result<(), Breach>;

fn require(holds: bool, rule: Rule, detail: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(Breach { rule, detail: detail() }) }
}

fn texts(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|item| item.get("path").unwrap_or(item).haystack()).collect()
}

/// Whether every line of `node` is in one of the trees, in a file that is as large.
fn survives(node: &Node, trees: &[&Tree]) -> bool {
    let is_like = |other: &&Node| other.lines().is_some() == node.lines().is_some();
    let is_kept =
        |line| trees.iter().flat_map(|tree| tree.values()).filter(is_like).any(|it| it.content().contains(line));
    node.content().lines().filter(|line| !is_spacer(line)).all(is_kept)
}

/// All that the runs say they put back.
fn set_aside(runs: &[Run]) -> Tree {
    let folders =
        runs.iter().flat_map(|run| run.events_of("changes_put_back")).map(|event| event["saved_in"].haystack());
    let files = |folder: String| {
        tree::read(Path::new(&folder)).into_iter().map(move |(path, node)| (format!("{folder}/{path}"), node))
    };
    folders.flat_map(files).collect()
}

pub fn the_tree_is_right(expected: &Tree, actual: &Tree, runs: &[Run]) -> Verdict {
    let wrong = differences(expected, actual);
    if wrong.is_empty() {
        return Ok(());
    }
    let aside = set_aside(runs);
    let is_lost = wrong.iter().filter_map(|path| expected.get(*path)).any(|node| !survives(node, &[actual, &aside]));
    let shown = |node: Option<&Node>| node.map_or("nothing".to_owned(), |node| format!("{node:?}"));
    let line = |path: &&str| {
        format!("\n  {path} must hold {}, and holds {}", shown(expected.get(*path)), shown(actual.get(*path)))
    };
    Err(Breach {
        rule: if is_lost { Rule::NothingIsLost } else { Rule::OnlyItsOwnIsReverted },
        detail: format!("{} paths are wrong:{}", wrong.len(), wrong.iter().take(8).map(line).collect::<String>()),
    })
}

/// `log` is its session's, which also holds what came before a kill.
pub fn the_turn_is_told_truly(expected: &ExpectedTurn, run: &Run, log: &[Value], tree: &Tree) -> Verdict {
    let start = log.iter().rposition(|event| event["text"] == prompt(expected.number));
    let Some(events) = start.map(|start| &log[start..]) else {
        return Err(Breach { rule: Rule::TheLogReadsBack, detail: "the user's message is not in the log".into() });
    };
    let folders: Vec<_> =
        of_type(events, "changes_put_back").iter().map(|event| event["saved_in"].haystack()).collect();
    let aside: Vec<_> = folders.iter().map(|folder| tree::read(Path::new(folder))).collect();
    let places: Vec<_> = aside.iter().chain([tree]).collect();
    for node in &expected.put_back {
        require(survives(node, &places), Rule::NothingIsLost, || format!("{node:?} was put back, and not kept"))?;
    }

    let unchecked = if expected.needs_person { 3 } else { 0 };
    // Under an earlier plan, the check runs only if there is a reason to.
    let may_go_unchecked = !expected.check_fails || !expected.has_new_plan;
    let is_right = (run.code == 4 && expected.check_fails) || (run.code == unchecked && may_go_unchecked);
    let right = if expected.check_fails { 4 } else { unchecked };
    require(is_right, Rule::TheReceiptIsTrue, || format!("the exit code must be {right}, and is {}", run.code))?;

    match of_type(events, "receipt").pop() {
        Some(receipt) => the_receipt_is_true(expected, &receipt, &folders, tree),
        None => require(!expected.has_new_plan && !expected.changed_files, Rule::TheReceiptIsTrue, || {
            "there is no receipt".into()
        }),
    }
}

fn the_receipt_is_true(expected: &ExpectedTurn, receipt: &Value, put_back_into: &[String], tree: &Tree) -> Verdict {
    let require = |holds: bool, what: String| require(holds, Rule::TheReceiptIsTrue, || format!("{what}: {receipt}"));
    require(receipt["status"] != "passed" || !expected.check_fails, "it passed, and its check fails".into())?;

    let files = receipt["files"].as_array().unwrap().iter().filter(|file| file["change"] != "untouched");
    let listed: Vec<_> = files.map(|file| (file["path"].haystack(), file["lines_added"].as_u64().unwrap())).collect();
    let has_plan = !receipt["title"].is_null();
    require(has_plan || !expected.has_new_plan, "it does not name its plan".into())?;
    let covered = if has_plan { &expected.edits } else { &expected.own_edits };
    let edits_of = |path: &str| covered.iter().filter(|edit| edit.path == path).collect::<Vec<_>>();
    for (path, lines_added) in &listed {
        let is_the_agents = covered.iter().any(|edit| is_within(&edit.path, path.trim_end_matches('/')));
        require(is_the_agents, format!("it lists {path}, which the agent has not changed"))?;
        let written: Option<usize> = edits_of(path).into_iter().map(lines_written).sum();
        let is_plausible = written.is_none_or(|written| *lines_added <= written as u64);
        require(is_plausible, format!("it counts lines in {path} that the agent did not write"))?;
    }
    for path in covered.iter().map(|edit| &edit.path).filter(|path| !is_ignored(path) && !is_history(path)) {
        let edits = edits_of(path);
        let is_changed = edits[0].before != edits[edits.len() - 1].after && edits[0].before.as_ref() != tree.get(path);
        let is_certain = edits.iter().all(|edit| !edit.is_shared);
        let is_listed = listed.iter().any(|(listed, _)| listed == path);
        require(is_listed || !is_changed || !is_certain, format!("it does not list {path}"))?;
    }

    let words = [&receipt["flags"], &receipt["refusals"]].map(Value::to_string).concat();
    for (path, reason) in &expected.named {
        // A folder's name stands for what is in it.
        let top = path.split('/').next().unwrap();
        let is_named = words.contains(top) || listed.iter().any(|(listed, _)| listed == path);
        require(is_named, format!("it does not name {path}, although {reason}"))?;
    }
    let text = receipt.to_string();
    let is_told = |folder: &String| text.contains(folder) || tree::read(Path::new(folder)).is_empty();
    require(put_back_into.iter().all(is_told), "it does not say where the files that were put back are kept".into())
}

/// `None` for a large file or a link.
fn lines_written(edit: &Edit) -> Option<usize> {
    let lines = |node: &Option<Node>| {
        node.as_ref().map_or(Some(Vec::new()), |node| Some(node.lines()?.into_iter().map(str::to_owned).collect()))
    };
    let (old, new): (Vec<String>, Vec<String>) = (lines(&edit.before)?, lines(&edit.after)?);
    Some(new.iter().filter(|line| !old.contains(line)).count())
}

/// An undo, redo or rewind changes what it showed, and says what it had to leave.
pub fn the_reversal_is_told_truly(expected: &ExpectedReversal, run: &Run, changed: &[&str]) -> Verdict {
    let said = format!("{}{}", run.stdout, run.stderr);
    let right = expected.exit_code();
    require(run.code == right, Rule::TheReceiptIsTrue, || {
        format!("the exit code must be {right}, and is {}", run.code)
    })?;
    let offers_a_way = !expected.is_blocked || said.contains("--skip");
    require(offers_a_way, Rule::NothingIsLost, || "it offers no way past a turn that cannot be undone".into())?;
    for path in &expected.conflicts {
        require(said.contains(path), Rule::TheReceiptIsTrue, || format!("it does not name the conflict in {path}"))?;
    }

    // A rewind shows nothing first.
    let Some(preview) = run.stdout.lines().next().and_then(|line| line.parse::<Value>().ok()) else { return Ok(()) };
    let shown = texts(&preview["files"]);
    for path in changed {
        let was_shown = shown.iter().any(|shown| is_within(path, shown.trim_end_matches('/')));
        require(was_shown, Rule::OnlyItsOwnIsReverted, || format!("it changed {path}, which it had not shown"))?;
    }
    for path in shown.iter().filter(|path| !path.ends_with('/')) {
        let was_changed = changed.contains(&path.as_str()) || run.events_of("undone").is_empty();
        require(was_changed, Rule::OnlyItsOwnIsReverted, || format!("it showed a change to {path}, and made none"))?;
    }
    Ok(())
}

/// Gives the log's events.
pub fn the_log_reads_back(text: &str) -> Result<Vec<Value>, Breach> {
    let breach = |detail: String| Breach { rule: Rule::TheLogReadsBack, detail };
    let parse = |line: &str| line.parse::<Value>().map_err(|_| breach(format!("a line is not JSON: {line}")));
    let events = text.lines().map(parse).collect::<Result<Vec<_>, _>>()?;
    let has_no_gap = events.iter().zip(1..).all(|(event, seq)| event["seq"] == seq);
    require(has_no_gap, Rule::TheLogReadsBack, || "the events are not numbered from 1 without a gap".into())?;

    let calls = |kind: &str| {
        let mut ids: Vec<_> =
            events.iter().filter(|event| event["type"] == kind).map(|it| it["call_id"].haystack()).collect();
        ids.sort();
        ids
    };
    let proposed = calls("tool_proposed");
    let is_paired = proposed == calls("tool_finished") && BTreeSet::from_iter(&proposed).len() == proposed.len();
    require(is_paired, Rule::TheLogReadsBack, || "a call does not have exactly one result".into())?;
    Ok(events)
}

pub fn no_request_was_refused(rejections: &[String]) -> Verdict {
    require(rejections.is_empty(), Rule::TheLogReadsBack, || format!("the provider refused: {rejections:?}"))
}
