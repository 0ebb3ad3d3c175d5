//! What kind of file a draft has touched.

use serde::{Deserialize, Serialize};

/// Build output has none, and stays in the draft.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    Source,
    /// Ignored, and no tool's.
    Data,
    Dependency,
}
