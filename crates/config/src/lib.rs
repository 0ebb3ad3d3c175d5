//! Everything that configures Signoff: settings in layers, folder trust, and the Markdown that instructs the model.

mod dirs;
mod hook;
mod provider;
mod settings;

pub use dirs::*;
pub use hook::*;
pub use provider::*;
pub use settings::*;
