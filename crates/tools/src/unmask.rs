//! Text that the model wants in a file, with the file's own secrets back in the place of their masks.

use std::borrow::Cow;

use signoff_protocol::Place;
use signoff_workspace::{Edit, Hunk, Line};

use crate::{Context, ToolError};

pub(crate) fn unmask<'a>(context: &Context, place: &Place, text: &'a str) -> Result<Cow<'a, str>, ToolError> {
    let masker = context.sandbox.secrets().masker();
    if masker.refuse_masks(text).is_ok() {
        return Ok(text.into());
    }
    let original = context.workspace.read_text(place).map(|(text, _)| text).unwrap_or_default();
    Ok(masker.unmask(text, &original)?)
}

pub(crate) fn unmask_edits(context: &Context, place: &Place, edits: &[Edit]) -> Result<Vec<Edit>, ToolError> {
    let text = |text: &str| unmask(context, place, text).map(Cow::into_owned);
    let hunk = |hunk: &Hunk| -> Result<Hunk, ToolError> {
        let mut lines = Vec::new();
        for line in &hunk.lines {
            let (masked, of_its_kind): (_, fn(String) -> Line) = match line {
                Line::Kept(text) => (text, Line::Kept),
                Line::Removed(text) => (text, Line::Removed),
                Line::Added(text) => (text, Line::Added),
            };
            // One mask may stand for several lines.
            lines.extend(text(masked)?.split('\n').map(|line| of_its_kind(line.to_owned())));
        }
        let anchors = hunk.anchors.iter().map(|anchor| text(anchor)).collect::<Result<_, _>>()?;
        Ok(Hunk { anchors, lines, is_at_end: hunk.is_at_end })
    };
    let edit = |edit: &Edit| match edit {
        Edit::Replace { old, new, all } => Ok(Edit::Replace { old: text(old)?, new: text(new)?, all: *all }),
        Edit::Hunks(hunks) => hunks.iter().map(&hunk).collect::<Result<_, _>>().map(Edit::Hunks),
    };
    edits.iter().map(edit).collect()
}
