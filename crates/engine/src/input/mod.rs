//! A user's message, and what the program adds to it for the model.

mod attachments;
mod inbox;
mod mentions;
mod message;
mod skills;

pub(crate) use self::inbox::Inbox;
pub(crate) use self::message::Input;
pub use self::message::MAX_MESSAGE_BYTES;
pub(crate) use self::skills::Skills;
