//! What the model is told of the repository. The first request waits for it, so it leaves out a status that is slow.

use std::time::Duration;

use signoff_protocol::first_line;

use super::Repository;
use super::run::Git;

/// Only a cold disk or a mass of untracked files takes this long.
const DEADLINE: Duration = Duration::from_millis(500);
/// About 2,500 files, whose status takes git some 10 ms.
const MAX_INDEX_BYTES: u64 = 250_000;
/// The summary is in every request; the model can ask git for more.
const MAX_STATUS_LINES: usize = 20;
const MAX_LINE_CHARS: usize = 120;
const RECENT_COMMITS: &str = "-5";

impl Repository {
    /// The branch, the start of the status and the latest commits.
    pub fn summary(&self) -> String {
        let git = Git::new(self).within(DEADLINE);
        let log = git.start(&["log", RECENT_COMMITS, "--no-show-signature", "--no-color", "--format=%h %s"]);
        let mut lines = vec![format!("Git branch: {}", self.branch().as_deref().unwrap_or("none (detached head)"))];
        lines.extend(self.status_lines(git));
        if let Ok(log) = log.and_then(|log| log.finish()) {
            lines.push("Recent commits:".into());
            lines.extend(String::from_utf8_lossy(&log).lines().map(clipped));
        }
        lines.join("\n")
    }

    fn status_lines(&self, git: Git<'_>) -> Vec<String> {
        const ASK: &str = "Run `git status` if you need it.";
        if self.git_dir.join("index").metadata().is_ok_and(|index| index.len() > MAX_INDEX_BYTES) {
            return vec![format!("Git status: not read, since the repository is large. {ASK}")];
        }
        match self.status(git, &["--untracked-files=normal"]) {
            Ok(entries) if entries.is_empty() => vec!["Git status: clean".into()],
            Ok(entries) => {
                let shown =
                    entries.iter().take(MAX_STATUS_LINES).map(|(code, path)| format!("{code} {}", clipped(path)));
                let more = entries.len().checked_sub(MAX_STATUS_LINES).filter(|more| *more > 0);
                ["Git status:".into()].into_iter().chain(shown).chain(more.map(|it| format!("and {it} more"))).collect()
            }
            Err(error) => vec![format!("Git status: unknown ({}). {ASK}", clipped(&error.to_string()))],
        }
    }
}

fn clipped(line: &str) -> String {
    first_line(line, MAX_LINE_CHARS)
}
