//! What a model with a small window is told after the first message.
//!
//! Such a model often plans without looking, and invents files and checks. And it often runs on a CPU, where a server
//! saves minutes if the system prompt is the same for every task. So what differs between tasks is said here.

use signoff_plan::Survey;

use crate::background::blocking;
use crate::prompt::quoted;
use crate::worksite::Worksite;

/// About 750 tokens: a small project whole, or the map of a large one with a file or two.
const MAX_SURVEY_BYTES: usize = 3_000;

/// The project's files, with the text of those that bear most on `task`.
pub(super) async fn survey(worksite: &Worksite, task: String) -> String {
    let (workspace, may_read) = (worksite.workspace().clone(), worksite.tools.may_read.clone());
    let Survey { map, shown, .. } =
        blocking(move || Survey::take(&workspace, &task, MAX_SURVEY_BYTES, &*may_read)).await;
    for file in &shown {
        worksite.tools.seen.note(&worksite.workspace().resolve(&file.path), file.fingerprint);
    }
    let unshown: Vec<_> = map.lines().filter(|path| shown.iter().all(|file| file.path != *path)).collect();
    let mut blocks = vec!["The files:".to_owned()];
    blocks.extend((!unshown.is_empty()).then(|| unshown.join("\n")));
    blocks.extend(shown.iter().map(|file| quoted(&file.path, &file.text)));
    blocks.join("\n\n")
}

pub(super) fn given_checks(checks: &[String]) -> String {
    match checks {
        [] => String::new(),
        _ => format!("Every plan is checked with `{}`, so it needs no other checks.", checks.join("` and `")),
    }
}
