//! Seeded histories of edits, commands, saves, kills and undos, played with the real binary and held to the four rules.
//!
//! `generate` makes up a step, `model` says what must come of it, `play` carries it out, and `rules` compares.
//! `drafts` does the same with work that is done in a draft, and then applied.
//!
//! | Variable | Does |
//! |---|---|
//! | `HISTORY_SEEDS` | One seed, or a range such as `0..10000` |
//! | `HISTORY_THREADS` | How many are played at once |
//! | `SIGNOFF_TEST_BIN_IS_0_1` | Leaves out what 0.1 lacks: `redo`, `--skip`, and an undo that goes back past another |

mod drafts;
mod generate;
mod history;
mod model;
mod play;
mod rules;
mod tree;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use generate::Generator;
use generate::workspace::Workspace;
use history::Step;
use model::{Expected, Model};
use play::Stage;
use rules::{Breach, Rule, Verdict};
use signoff_testkit::{Run, announce, is_first_release};

/// About twenty seconds' worth on two cores.
const QUICK: Range<u64> = 0..120;
const QUICK_DRAFTS: Range<u64> = 0..40;
/// A history often waits for the disk or for a process to start, so more of them run than there are cores.
const THREADS_PER_CORE: usize = 2;

#[test]
fn no_history_breaks_a_rule() {
    play_all(seeds(QUICK), try_history);
}

#[test]
fn no_history_of_a_draft_breaks_a_rule() {
    play_all(seeds(QUICK_DRAFTS), drafts::try_history);
}

fn play_all(seeds: Range<u64>, try_history: fn(u64, &[&'static str], &Tally) -> Verdict) {
    let tiers = Vec::from_iter(crate::tiers());
    let (waiting, failures, tally) = (Mutex::new(seeds.clone()), Mutex::new(BTreeMap::new()), Mutex::default());
    let next_seed = || waiting.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..threads() {
            scope.spawn(|| {
                while let Some(seed) = next_seed() {
                    if let Err(failure) = try_history(seed, &tiers, &tally) {
                        // At once, since a long run may be stopped.
                        announce(&failure.detail);
                        failures.lock().unwrap().insert(seed, failure.rule);
                    }
                }
            });
        }
    });

    let failures = failures.into_inner().unwrap();
    let mut by_rule = BTreeMap::new();
    failures.values().for_each(|rule| *by_rule.entry(rule).or_insert(0) += 1);
    let summary = format!("{} of {} histories broke a rule: {by_rule:?}", failures.len(), seeds.count());
    println!("Played: {:?}\n{summary}", tally.into_inner().unwrap());
    assert!(failures.is_empty(), "{summary}. Their stories are above, and their seeds are {:?}", failures.keys());
}

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("HISTORY_SEEDS") else { return usual };
    let number = |text: &str| text.parse::<u64>().expect("HISTORY_SEEDS is a number, or a range such as 0..10000");
    text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(start, end)| number(start)..number(end))
}

fn threads() -> usize {
    let given = std::env::var("HISTORY_THREADS").map(|text| text.parse().expect("HISTORY_THREADS is a number"));
    given.unwrap_or(THREADS_PER_CORE * std::thread::available_parallelism().map_or(1, usize::from))
}

/// How often each kind of thing happened, which shows what a run has covered.
type Tally = Mutex<BTreeMap<&'static str, usize>>;

/// Stops at the first breach, whose detail is then the whole report.
fn try_history(seed: u64, tiers: &[&'static str], tally: &Tally) -> Verdict {
    let mut random = fastrand::Rng::with_seed(seed);
    let workspace = Workspace::generate(&mut random, tiers);
    let mut generator = Generator::new(random, workspace.has_git, !is_first_release());
    let mut model = Model::new(workspace.tree.clone(), workspace.has_git);
    let mut story = format!("=== HISTORY_SEEDS={seed}\n{workspace}\n");

    let played = catch_unwind(AssertUnwindSafe(|| {
        let (mut stage, mut before) = (Stage::new(&workspace), workspace.tree.clone());
        while let Some((step, expected)) = generator.next(&mut model) {
            story += &format!("- {step}\n");
            step.kinds()
                .into_iter()
                .chain(expected.kinds())
                .for_each(|kind| *tally.lock().unwrap().entry(kind).or_default() += 1);
            let runs = stage.play(&step);
            judge(&stage, &mut model, &step, expected, &runs, &before).inspect_err(|_| story += &transcript(&runs))?;
            before.clone_from(&model.tree);
        }
        Ok(())
    }));
    let verdict = played.unwrap_or_else(|panic| {
        let detail = panic.downcast_ref::<String>().cloned().unwrap_or_default();
        Err(Breach { rule: Rule::TheHistoryCanBePlayed, detail })
    });
    verdict
        .map_err(|Breach { rule, detail }| Breach { rule, detail: format!("{story}It breaks {rule:?}: {detail}\n\n") })
}

fn judge(
    stage: &Stage,
    model: &mut Model,
    step: &Step,
    expected: Expected,
    runs: &[Run],
    before: &tree::Tree,
) -> Verdict {
    let actual = tree::read(stage.project.root());
    match expected {
        Expected::Nothing => rules::the_tree_is_right(&model.tree, &actual, runs),
        Expected::Turns(turns) => {
            rules::the_tree_is_right(&model.tree, &actual, runs)?;
            rules::no_request_was_refused(&stage.project.model.rejections())?;
            turns.iter().zip(runs).try_for_each(|(expected, run)| {
                let log = rules::the_log_reads_back(&stage.log_of(expected.session))?;
                rules::the_turn_is_told_truly(expected, run, &log, &actual)
            })
        }
        Expected::Reversal(mut expected) => {
            if let Some(other) = expected.otherwise.take().filter(|other| other.fits(&actual, &runs[0])) {
                (model.past, model.tree, expected) = (other.past, other.tree, other.expected);
            }
            rules::the_tree_is_right(&model.tree, &actual, &[])?;
            if let Step::Rewind { session, .. } = step {
                rules::the_log_reads_back(&stage.log_of(*session))?;
            }
            rules::the_reversal_is_told_truly(&expected, &runs[0], &tree::differences(before, &actual))
        }
    }
}

/// What Signoff said in the step that failed, without the routine events.
fn transcript(runs: &[Run]) -> String {
    let telling = ["\"is_error\":true", "\"error\"", "\"notice\"", "put_back", "approval_requested", "undo", "redo"];
    let is_telling = |line: &&str| {
        let is_routine = line.starts_with("{\"type\":\"context_started\"");
        !line.starts_with('{') || (!is_routine && telling.iter().any(|word| line.contains(word)))
    };
    let lines = runs.iter().flat_map(|run| run.stdout.lines().filter(is_telling).chain(run.stderr.lines()));
    lines.map(|line| format!("    > {line:.600}\n")).collect()
}
