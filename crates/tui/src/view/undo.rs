//! What an undo or a redo would do, and what it did.

use signoff_protocol::{UndoPreview, counted};

use super::{diff, note, warning};
use crate::text::Line;
use crate::text::style::{DIM, GOOD, PLAIN};

pub fn preview(preview: &UndoPreview) -> Vec<Line> {
    let doubt = |path: &String| warning(&format!("{path} may hold a change of yours: nothing saw who wrote it"));
    let mut lines = diff::files(&preview.files);
    lines.extend(preview.unsure.iter().flat_map(doubt));
    lines.extend(preview.conflicts.iter().flat_map(|path| conflict(path)));
    lines.extend(preview.notes.iter().flat_map(|text| note(text)));
    lines
}

pub fn done(restored: &[String], conflicts: &[String], is_redo: bool) -> Vec<Line> {
    let files = counted(restored.len(), "file");
    let heading = match is_redo {
        true => Line::new("✓ ", GOOD).and(format!("Redone: the changes to {files} are back"), PLAIN),
        false => Line::new("✓ ", GOOD).and(format!("Restored {files}"), PLAIN),
    };
    let mut lines = vec![heading];
    lines.extend(restored.iter().map(|path| Line::new(format!("  {path}"), DIM).verbatim()));
    lines.extend(conflicts.iter().flat_map(|path| conflict(path)));
    lines
}

/// Unless the file has changed since, the reason follows its path in brackets.
fn conflict(conflict: &str) -> Vec<Line> {
    warning(&format!("Conflict, left as it is: {conflict}"))
}
