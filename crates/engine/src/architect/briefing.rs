//! What the architect is shown: the task, a map of the repository, and the files that bear most on the task.

use signoff_plan::Survey;
use signoff_provider::Model;

use crate::background::blocking;
use crate::prompt::quoted;
use crate::worksite::Worksite;

/// The survey takes a third of the window, up to about 30,000 tokens.
const MAX_SURVEY_BYTES: u64 = 120_000;

pub(super) struct Briefing {
    pub task: String,
    pub survey: Survey,
}

impl Briefing {
    pub async fn take(worksite: &Worksite, model: &Model, task: String) -> Self {
        let max_bytes = (model.context_window().saturating_mul(4) / 3).min(MAX_SURVEY_BYTES) as usize;
        let (workspace, may_read, about) =
            (worksite.workspace().clone(), worksite.tools.may_read.clone(), task.clone());
        let survey = blocking(move || Survey::take(&workspace, &about, max_bytes, &*may_read)).await;
        let seen = worksite.tools.seen.for_helper();
        for file in &survey.shown {
            seen.note(&worksite.workspace().resolve(&file.path), file.fingerprint);
        }
        Self { task, survey }
    }

    pub fn shows(&self, path: &str) -> bool {
        self.survey.shown.iter().any(|file| file.path == path)
    }

    pub fn text(&self) -> String {
        let Survey { map, shown, related } = &self.survey;
        let files: String = shown.iter().map(|file| format!("{}\n\n", quoted(&file.path, &file.text))).collect();
        let related =
            if related.is_empty() { String::new() } else { format!("Related, not shown: {}\n\n", related.join(", ")) };
        format!("# The repository\n{}\n\n{files}{related}# The task\n{}", map.trim_end(), self.task)
    }
}
