//! What finding changes costs, beside `git status` on the same tree: `cargo bench -p signoff-workspace`.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io};

use signoff_workspace::{Reach, Tracker, Workspace};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TREES: [usize; 3] = [50, 1_000, 50_000];
const FILES_PER_FOLDER: usize = 20;
const FILE_BYTES: usize = 2_000;
const RUNS: usize = 21;

fn main() -> Result<()> {
    println!("Median of {RUNS} runs, in ms. A step is the two scans around a command.");
    println!("| Files | First snapshot | First scan of a session | Warm scan | Step with one edit | `git status` |");
    println!("|---|---|---|---|---|---|");
    TREES.into_iter().try_for_each(measure)
}

fn measure(files: usize) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (root, state) = (scratch.path().join("tree"), scratch.path().join("state"));
    plant(&root, files)?;
    let workspace = Workspace::open(&root)?;
    let session = || Tracker::new(workspace.clone(), &state, "bench");

    let (tracker, started) = (session(), Instant::now());
    tracker.sweep(1)?;
    let first = started.elapsed();
    let cold = median(|| Ok(session().sweep(1).map(drop)?))?;
    let warm = median(|| Ok(tracker.sweep(1).map(drop)?))?;
    let status = median(|| git(&root, &["status", "--porcelain"]))?;
    let step = median(|| {
        tracker.begin(1, Reach::Everything)?;
        fs::write(root.join("edited"), format!("{:?}", Instant::now()))?;
        assert_eq!(tracker.end()?.len(), 1);
        Ok(())
    })?;
    let times = [first, cold, warm, step, status].map(|time| format!("{:.2}", time.as_secs_f64() * 1e3));
    println!("| {files} | {} |", times.join(" | "));
    Ok(())
}

fn plant(root: &Path, files: usize) -> Result<()> {
    for file in 0..files {
        let folder = file / FILES_PER_FOLDER;
        let folder = root.join(format!("package{}/src/module{folder}", folder / 50));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("file{file}.rs")), format!("{file:0FILE_BYTES$}"))?;
    }
    fs::write(root.join(".gitignore"), "/target\n*.log\n")?;
    // Git reads files again that are as new as its index, which would slow it unfairly.
    std::thread::sleep(Duration::from_secs(1));
    git(root, &["init"])?;
    git(root, &["add", "--all"])?;
    git(
        root,
        &["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-m", "Plant"],
    )
}

fn git(root: &Path, arguments: &[&str]) -> Result<()> {
    let mut git = Command::new("git");
    git.args(arguments)
        .current_dir(root)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    if git.status()?.success() { Ok(()) } else { Err(io::Error::other(format!("git {arguments:?} failed")).into()) }
}

fn median(mut work: impl FnMut() -> Result<()>) -> Result<Duration> {
    let time = |_| {
        let started = Instant::now();
        work().map(|()| started.elapsed())
    };
    let mut times: Vec<Duration> = (0..RUNS).map(time).collect::<Result<_>>()?;
    times.sort();
    Ok(times[RUNS / 2])
}
