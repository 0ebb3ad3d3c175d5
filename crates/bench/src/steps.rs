//! Launch, single steps and memory, on a small repository.

use signoff_testkit::{read, shell};

use crate::measure::{median, ms, turn};
use crate::repository::{file_name, project};

const STEPS: usize = 50;

pub fn measure() {
    let project = project(STEPS);
    let launch = median((0..21).map(|_| ms(turn(&project, &[], 0, |_| unreachable!()).launch)));
    let reads: Vec<_> = (0..5).map(|_| turn(&project, &[], STEPS, |number| read(&file_name(number)))).collect();
    let command = |flags: &[&str]| turn(&project, flags, STEPS, |number| shell(&format!("true {number}"))).step();

    println!("| | |\n|---|---|");
    println!("| Launch to first request | {launch:.1} ms |");
    println!("| One read step | {:.2} ms |", median(reads.iter().map(|timing| timing.step())));
    for (sandbox, tier) in [("sandbox=auto", "best tier"), ("sandbox=restricted", "`restricted`")] {
        for mode in ["plan", "accept-edits"] {
            let step = median((0..5).map(|_| command(&["--mode", mode, "-c", sandbox])));
            println!("| One sandboxed `true` step, {tier}, `{mode}` | {step:.1} ms |");
        }
    }
    println!("| Peak memory, {STEPS} reads | {:.1} MiB |", median(reads.iter().map(|timing| timing.peak_mb)));
    println!("| The binary | {:.1} MiB |", project.binary().metadata().unwrap().len() as f64 / f64::from(1 << 20));
}
