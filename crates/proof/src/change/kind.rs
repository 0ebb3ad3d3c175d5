//! What a changed part does to the source.

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    Edit,
    Removal,
    Function(String),
    /// All the edits to that function.
    EditsTo(String),
    /// That name now comes from elsewhere.
    Import(String),
    /// That definition is gone.
    Removed(String),
}
