//! A message as the user gave it, and its limits.

use signoff_protocol::{Image, Refusal};

/// More than most windows hold. Anything larger belongs in a file, which the model can search.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// What every provider takes in one request, with room for the history's.
pub(super) const MAX_IMAGES: usize = 20;
pub(super) const TOO_LONG_FIX: &str = "save it to a file, and name the file";

#[derive(Clone)]
pub(crate) struct Input {
    pub text: String,
    pub images: Vec<Image>,
}

/// What goes to the model with a message.
#[derive(Default)]
pub(super) struct Additions {
    pub texts: Vec<String>,
    pub images: Vec<Image>,
}

impl Input {
    pub fn new(text: String, images: Vec<Image>) -> Result<Self, Refusal> {
        if text.len() > MAX_MESSAGE_BYTES {
            return Err(Refusal::invalid(format!("a message may hold 1 MiB; {TOO_LONG_FIX}")));
        }
        if images.len() > MAX_IMAGES {
            return Err(Refusal::invalid(format!("a message may hold {MAX_IMAGES} images")));
        }
        if text.trim().is_empty() && images.is_empty() {
            return Err(Refusal::invalid("the message is empty"));
        }
        Ok(Self { text, images })
    }

    pub fn is_check(&self) -> bool {
        split_command(&self.text) == Some(("check", ""))
    }

    pub fn is_init(&self) -> bool {
        split_command(&self.text).is_some_and(|(name, _)| name == "init")
    }
}

/// `/name` and what follows it.
pub(super) fn split_command(text: &str) -> Option<(&str, &str)> {
    let text = text.trim().strip_prefix('/')?;
    Some(text.split_once(char::is_whitespace).unwrap_or((text, "")))
}
