//! The made-up repository that each section works in.

use signoff_testkit::{Dialect, Project};

/// A repository of `files` files of 2 KB, twenty to a folder.
pub(crate) fn project(files: usize) -> Project {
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

pub(crate) fn file_name(number: usize) -> String {
    format!("package{}/module{}/file{number}.rs", number / 1000, number / 20)
}
