//! Why an edit could not be placed.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mismatch {
    #[error("old_string is empty; give the text to replace, or write the whole file")]
    Empty,
    #[error("old_string and new_string are the same")]
    Same,
    #[error("old_string occurs more than once, at lines {0}. Add surrounding lines to pick one, or set replace_all")]
    Ambiguous(String),
    #[error("old_string was not found. The nearest text, exactly as it stands from line {line}, is:\n{text}")]
    Near { line: usize, text: String },
    #[error("old_string was not found, nor anything like it. Read the file again")]
    Absent,
    #[error(
        "it is not UTF-8, so an edit may only put ASCII text in the place of ASCII text, apart from other bytes. \
         Anything else would corrupt it. Make this change with a command that is told the file's encoding"
    )]
    NotUtf8,
    #[error("the lines from `{first}` on were not found. {advice}")]
    Hunk { first: String, advice: String },
    #[error("in edit {0}, {1}")]
    InEdit(usize, Box<Mismatch>),
}
