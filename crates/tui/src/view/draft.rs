//! The draft card. The diff comes first and the verdict last, so that the verdict is on screen with the question.

use std::path::Path;

use signoff_protocol::{
    Attempt, DraftCard, DraftChoice, DraftResponse, DraftSummary, FileDiff, ReceiptStatus, Resolver, counted,
};

use super::{bullets, diff, note, receipt, rule, said, section};
use crate::text::Line;
use crate::text::style::{ACCENT, BAD, BOLD, CAUTION, DIM, GOOD, PLAIN};

/// Of one file. A lockfile's diff would push the others out of the scrollback.
const MAX_DIFF_LINES: usize = 300;

pub fn card(card: &DraftCard, workspace: &Path, width: usize) -> Vec<Line> {
    let shown = card.attempts.iter().find(|attempt| attempt.draft_id == card.draft_id);
    let heading = shown.map_or("Draft".to_owned(), |attempt| format!("Draft, attempt {}", attempt.number));
    let mut lines = vec![rule(&heading, ACCENT, width), Line::new(&card.title, BOLD)];
    for file in &card.files {
        lines.push(Line::default());
        lines.extend(diff::file(file, MAX_DIFF_LINES));
    }
    lines.push(Line::default());
    lines.extend(receipt::of_draft(&card.receipt, workspace, width));
    lines.extend(section("Installed packages change too", bullets("•", CAUTION, &card.dependencies)));
    if card.attempts.len() > 1 {
        lines.extend(section("Attempts, best first", card.attempts.iter().map(|it| attempt(it, Some(it) == shown))));
    }
    lines.extend(conflicts(card));
    lines
}

/// The files whose diffs the card cuts short.
pub fn long_files(card: &DraftCard) -> impl Iterator<Item = &FileDiff> {
    card.files.iter().filter(|file| diff::hunks(file).len() > MAX_DIFF_LINES)
}

pub fn conflicts(card: &DraftCard) -> Vec<Line> {
    section("Conflicts: you have changed the same lines, so nothing was applied", bullets("✗", BAD, &card.conflicts))
}

fn attempt(attempt: &Attempt, is_shown: bool) -> Line {
    let (marker, style) = if is_shown { ("▸", PLAIN) } else { (" ", DIM) };
    Line::new(format!("  {marker} {}  ", attempt.number), style.bold()).margin().and(attempt.summary(), style)
}

pub fn resolution(by: Resolver, response: &DraftResponse) -> Vec<Line> {
    let feedback = response.feedback.as_deref().map(said).unwrap_or_default();
    match response.choice {
        // What came of these is an event of its own.
        DraftChoice::Apply | DraftChoice::Drop | DraftChoice::Switch => Vec::new(),
        DraftChoice::Revise => feedback,
        DraftChoice::Resolve => [note("The agent makes its change again, on your version."), feedback].concat(),
        DraftChoice::Keep if by == Resolver::Person => {
            note("The draft is kept, and your files are as they were. /drafts brings it back.")
        }
        DraftChoice::Keep => note("The draft is kept. /drafts brings it back."),
    }
}

pub fn applied(paths: &[String]) -> Vec<Line> {
    vec![
        Line::new("✓ ", GOOD)
            .margin()
            .and("Applied", GOOD.bold())
            .and(format!(" · {}", counted(paths.len(), "file")), DIM),
    ]
}

/// What a list says of a kept draft beside its title.
pub fn summary(draft: &DraftSummary) -> String {
    let checks = match draft.status {
        ReceiptStatus::Passed => "passed",
        ReceiptStatus::Failed => "checks failed",
        ReceiptStatus::Unverified => "not checked",
    };
    let when = if draft.in_use { "in use".to_owned() } else { super::age(draft.updated_at) };
    format!("{}, {checks}, {when}", counted(draft.files, "file"))
}
