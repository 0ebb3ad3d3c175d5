//! What Signoff costs, measured on the real binary against the scripted model. `scripts/bench` runs it.
//!
//! Arguments choose sections: `steps`, `repositories`, `sessions`, `terminal`, `server`.

#![allow(clippy::unwrap_used, reason = "a benchmark that cannot run should stop")]

mod measure;
mod repositories;
mod server;
mod sessions;
mod steps;
mod terminal;

use signoff_testkit::{Dialect, Project};

const SECTIONS: [(&str, fn()); 5] = [
    ("steps", steps::measure),
    ("repositories", repositories::measure),
    ("sessions", sessions::measure),
    ("terminal", terminal::measure),
    ("server", server::measure),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    for (name, measure) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|section| section == name) {
            println!("\n## {name}\n");
            measure();
        }
    }
}

/// A repository of `files` files of 2 KB, twenty to a folder.
fn project(files: usize) -> Project {
    let project = Project::new(std::env::current_exe().unwrap().with_file_name("signoff")).dialect(Dialect::Anthropic);
    for number in 0..files {
        let text: String =
            (0..40).map(|line| format!("fn item_{number}_{line}() -> u64 {{ compute({line}, {number}) }}\n")).collect();
        project.write(file_name(number), text);
    }
    // Git reads files again that are as new as its index.
    std::thread::sleep(std::time::Duration::from_secs(1));
    project.sh("git config --global gc.auto 0");
    project.model.stop_observing();
    project.git()
}

fn file_name(number: usize) -> String {
    format!("package{}/module{}/file{number}.rs", number / 1000, number / 20)
}
