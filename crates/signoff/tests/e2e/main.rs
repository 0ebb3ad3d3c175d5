//! The real binary against a scripted model, one module a topic. One test program keeps linking quick.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod serve;
mod terminal;

use signoff_testkit::*;

const BROKEN: &str = "def total(n):\n    return sum(range(n))\n";
const FIXED: &str = "def total(n):\n    return sum(range(n + 1))\n";
const TEST: &str = "from calc import total\n\nassert total(3) == 6, f\"total(3) is {total(3)}\"\n";
const CHECK: &str = "python3 -B test_calc.py";

/// An empty folder without git.
fn project() -> Project {
    Project::new(env!("CARGO_BIN_EXE_signoff"))
}

/// A repository where [`CHECK`] fails until `calc.py` is [`FIXED`].
fn calc() -> Project {
    project().file("calc.py", BROKEN).file("test_calc.py", TEST).git()
}

fn calc_plan() -> Value {
    plan(&[("calc.py", "modify")], &[CHECK])
}

fn fix_calc() -> Step {
    edit("calc.py", "range(n)", "range(n + 1)")
}
