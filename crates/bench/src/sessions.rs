//! How costs grow with the length of a session, in a fixed window.

use signoff_testkit::read;

use crate::measure::{growth_table, median, ms, turn};
use crate::repository::{file_name, project};

const WINDOW: [&str; 2] = ["-c", "num_ctx=32768"];

pub fn measure() {
    growth_table(["500 steps", "5,000 steps"], &at(500), &at(5_000));
}

fn at(steps: usize) -> Vec<(&'static str, f64)> {
    let project = project(50);
    let session = turn(&project, &WINDOW, steps, |number| read(&file_name(number % 50)));
    let resume = || turn(&project, &[&WINDOW[..], &["--continue"]].concat(), 0, |_| unreachable!());
    let resumed: Vec<_> = (0..5).map(|_| resume()).collect();
    vec![
        ("All steps, with compaction, ms", ms(session.steps.iter().sum())),
        ("Peak memory, MiB", session.peak_mb),
        ("The log, MiB", project.log_files()[0].metadata().unwrap().len() as f64 / f64::from(1 << 20)),
        ("Resume to first request, ms", median(resumed.iter().map(|timing| ms(timing.launch)))),
        ("Peak memory after resuming, MiB", median(resumed.iter().map(|timing| timing.peak_mb))),
    ]
}
