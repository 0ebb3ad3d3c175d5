//! What the sandbox offers for reaching a draft's files.

use std::fmt::Debug;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A folder that shows a draft's content for as long as this is held.
pub type Opening = Arc<dyn AsRef<Path> + Send + Sync>;

/// Where a draft's files can be reached from this process.
pub trait Lens: Debug + Send + Sync {
    fn open(&self) -> io::Result<Opening>;

    /// The folder that holds what the draft has written.
    fn layer(&self) -> PathBuf;

    /// If so, the layer is the whole draft, and commands see it there. Otherwise it is an overlay's upper layer.
    fn is_copy(&self) -> bool;
}
