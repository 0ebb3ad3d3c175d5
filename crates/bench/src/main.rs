//! What Signoff costs, measured on the real binary against the scripted model. `scripts/bench` runs it.
//!
//! Arguments choose sections: `steps`, `repositories`, `sessions`, `terminal`, `server`.

#![allow(clippy::unwrap_used, reason = "a benchmark that cannot run should stop")]

mod measure;
mod repositories;
mod repository;
mod server;
mod sessions;
mod steps;
mod terminal;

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
