//! Timing a run from the model's side, and reading what the kernel knows of a process.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use signoff_testkit::{Barrier, Project, Step, compute, say};

pub struct Timing {
    /// From launch to the first request.
    pub launch: Duration,
    /// From each request to the next: the scripted reply, the call, and the log.
    pub steps: Vec<Duration>,
    pub peak_mb: f64,
}

impl Timing {
    pub fn step(&self) -> f64 {
        median(self.steps.iter().copied().map(ms))
    }
}

/// Runs a turn of `count` steps. Requests for a summary are answered too, and count towards the step that they follow.
pub fn turn(
    project: &Project,
    flags: &[&str],
    count: usize,
    step: impl Fn(usize) -> Step + Send + Sync + 'static,
) -> Timing {
    let (arrivals, last) = (Arc::<Mutex<Vec<Instant>>>::default(), Barrier::new());
    let (noted, held) = (arrivals.clone(), last.clone());
    project.model.otherwise(compute(move |request| {
        let (now, body) = (Instant::now(), &request.http.body);
        if String::from_utf8_lossy(&body[body.len().saturating_sub(12_000)..]).contains("replaced by your summary") {
            return say("A summary.");
        }
        let mut arrivals = noted.lock().unwrap();
        arrivals.push(now);
        if arrivals.len() > count { say("Done.").wait_for(&held) } else { step(arrivals.len() - 1) }
    }));
    let started = Instant::now();
    let running = project.spawn(&[&["run"], flags, &["Do the task"]].concat());
    last.wait_until_reached();
    let peak_mb = peak_mb(running.pid());
    last.release();
    running.finish().exits(0);
    let arrivals = arrivals.lock().unwrap();
    Timing {
        launch: arrivals[0] - started,
        steps: arrivals.windows(2).map(|pair| pair[1] - pair[0]).collect(),
        peak_mb,
    }
}

pub fn peak_mb(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() / 1024.0
}

/// Of all its threads.
pub fn cpu_ms(pid: u32) -> f64 {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let stats = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("schedstat")).ok());
    stats.map(|stat| stat.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e6).sum()
}

pub fn timed(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    ms(started.elapsed())
}

pub fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Rows of a label and a value at each of two sizes, with their ratio.
pub fn growth_table(sizes: [&str; 2], small: &[(&str, f64)], large: &[(&str, f64)]) {
    println!("| | {} | {} | Ratio |\n|---|---|---|---|", sizes[0], sizes[1]);
    for ((label, small), (_, large)) in small.iter().zip(large) {
        println!("| {label} | {small:.1} | {large:.1} | {:.1} |", large / small);
    }
}
