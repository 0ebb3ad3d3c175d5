//! Text that the model wants in a file, with the file's own secrets back in the place of their masks.

use std::borrow::Cow;

use signoff_protocol::Place;

use crate::{Context, ToolError};

pub(crate) fn unmask<'a>(context: &Context, place: &Place, text: &'a str) -> Result<Cow<'a, str>, ToolError> {
    let masker = context.sandbox.secrets().masker();
    if masker.refuse_masks(text).is_ok() {
        return Ok(text.into());
    }
    let original = context.workspace.read_text(place).map(|(text, _)| text).unwrap_or_default();
    Ok(masker.unmask(text, &original)?)
}
