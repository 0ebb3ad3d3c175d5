//! What Signoff keeps between runs: session logs and memory. It knows nothing of what events mean.

mod error;
mod folder;
mod log;
mod memory;
mod owner;
mod reader;
mod sessions;

pub use error::StoreError;
pub use log::Log;
pub use memory::{MAX_MEMORY_CHARS, Memories};
pub use owner::Owner;
pub use reader::{Line, Reader};
pub use sessions::Sessions;
