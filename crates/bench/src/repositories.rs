//! How costs grow with the repository, beside `git status` and `rg`.

use signoff_testkit::{call, json, plan, say, shell};

use crate::measure::{growth_table, median, ms, timed, turn};
use crate::repository::{file_name, project};

const RUNS: usize = 11;

pub fn measure() {
    growth_table(["5,000 files", "50,000 files"], &at(5_000), &at(50_000));
}

fn at(files: usize) -> Vec<(&'static str, f64)> {
    let project = project(files);
    let program = |script: &str| median((0..RUNS).map(|_| timed(|| drop(project.sh(script)))));
    let commands = |mode| turn(&project, &["--mode", mode], RUNS, |number| shell(&format!("true {number}")));
    let (reading, writing, unconfined) = (commands("plan"), commands("accept-edits"), commands("full"));
    project.model.otherwise(say(plan(&[(&file_name(1234), "modify")], &[]).to_string()));
    let architect = timed(|| drop(project.run(&["plan", "item_1234_7 returns the wrong number"]).exits(0)));
    let search = |number| call("grep", json!({"pattern": format!("item_12{number}_7\\b")}));

    vec![
        ("Launch to first request, ms", median((0..5).map(|_| ms(turn(&project, &[], 0, |_| unreachable!()).launch)))),
        ("`grep` step, ms", turn(&project, &[], RUNS, search).step()),
        ("`rg`, ms", program("rg 'item_123_7\\b' .")),
        ("`git status`, ms", program("git status --porcelain")),
        ("Sandboxed step in `plan`, ms", reading.step()),
        ("Sandboxed step in `accept-edits`, ms", writing.step()),
        ("The first such step, ms", ms(writing.steps[0])),
        ("Step in `full`, with two scans, ms", unconfined.step()),
        ("The first such step, which copies every file, ms", ms(unconfined.steps[0])),
        ("`signoff plan`, without the model's time, ms", architect),
    ]
}
