//! A draft's card, as text.

use std::path::Path;

use signoff_protocol::{DraftCard, Receipt};

use super::receipt;
use crate::output::{self, BOLD, DIM, YELLOW, one_line, paint};

/// Without the checks and the proof, which the receipt that follows it has.
pub fn text(card: &DraftCard) -> String {
    let mut lines = vec![paint(BOLD, format!("Draft {}: {}", card.draft_id, one_line(&card.title)))];
    lines.extend(card.attempts.iter().map(|attempt| {
        let mark = if attempt.draft_id == card.draft_id { "→" } else { " " };
        format!("{mark} Attempt {} {}  {}", attempt.number, paint(DIM, &attempt.draft_id), one_line(&attempt.summary()))
    }));
    lines.extend(card.files.iter().map(output::diff));
    lines.extend(card.dependencies.iter().map(|folder| format!("Installed packages change in {}", one_line(folder))));
    lines.extend(
        card.challenge_tests.iter().map(|test| format!("With --keep-tests, the challenge adds {}", one_line(test))),
    );
    let conflict = |path: &String| format!("{} {}", paint(YELLOW, "conflicts with your own edit:"), one_line(path));
    lines.extend(card.conflicts.iter().map(conflict));
    lines.join("\n")
}

pub fn with_receipt(card: &DraftCard, workspace: &Path) -> String {
    let results = match card.receipt == Receipt::default() {
        true => paint(DIM, "It has not been checked as it stands. Applying it runs the checks."),
        false => receipt::text(&card.receipt, workspace),
    };
    format!("{}\n\n{results}", text(card))
}

pub fn how_to_go_on(DraftCard { draft_id, conflicts, .. }: &DraftCard) -> String {
    match conflicts.is_empty() {
        true => format!(
            "The draft {draft_id} is kept, and your files are as they were.\nTo apply it, run `signoff drafts apply {draft_id}`."
        ),
        false => format!(
            "The draft {draft_id} conflicts with your own edits, so your files are as they were.\n\
             `signoff drafts apply {draft_id} --resolve` hands that to the agent, and --except PATH leaves a file out."
        ),
    }
}
