//! Other words for the built-in tools' arguments and values. Each counts only where the schema has our word and not it.

const ARGUMENTS: &[(&str, &str)] = &[
    ("path", "file_path file filename absolute_path relative_path target_file"),
    ("path", "dir dir_path directory folder target_directory relative_workspace_path"),
    ("pattern", "regex query search_term glob glob_pattern file_pattern"),
    ("glob", "include include_pattern"),
    ("old_string", "old_str old_text old search find"),
    ("new_string", "new_str new_text new replace replacement"),
    ("replace_all", "allow_multiple"),
    ("content", "contents file_text file_content text fact step description task"),
    ("input", "patch patch_text"),
    ("description", "justification explanation reason"),
    ("run_in_background", "background is_background"),
    ("task_id", "bash_id shell_id id"),
    ("memory_id", "id"),
    ("todos", "plan items tasks"),
    ("options", "choices follow_up"),
    ("task", "prompt"),
    ("agent", "subagent_type agent_type"),
    ("instructions", "plan description body steps"),
    ("target_files", "files targets"),
    ("checks", "check tests"),
    ("to", "new_path destination"),
    ("reference", "url issue number"),
    ("url", "uri link"),
];

const VALUES: &[(&str, &str)] = &[
    ("pending", "todo not_started open"),
    ("in_progress", "doing active started"),
    ("completed", "complete done finished"),
    ("create", "add new"),
    ("modify", "edit update change fix"),
    ("delete", "remove"),
    ("rename", "move"),
    ("workspace", "project local"),
    ("global", "user"),
    ("sandbox", "default sandboxed"),
];

/// Arguments in which other agents have the model comment on a call. They never change what it does.
pub(super) const REMARKS: &str = "description explanation instruction reason thought task_progress active_form id \
                                  priority header requires_approval";

/// Arguments that hold a file's text, in which every string means itself.
pub(super) const VERBATIM: &str = "content old_string new_string";

/// What models write for "no value" where they cannot write `null`.
pub(super) const NOTHING: [&str; 6] = ["", "null", "none", "nil", "undefined", "n/a"];

/// Whether two names differ only in case and in `_`, `-` or spaces between words. `-A` is not `a`.
pub(super) fn is_same(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| !matches!(c, '_' | '-' | ' ')).map(|c| c.to_ascii_lowercase())
    }
    if one.starts_with('-') || other.starts_with('-') { one == other } else { letters(one).eq(letters(other)) }
}

pub(super) fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|known| is_same(known, word))
}

pub(super) fn means_argument(word: &str, own: &str) -> bool {
    ARGUMENTS.iter().any(|(name, others)| *name == own && is_among(word, others))
}

pub(super) fn means_value(word: &str, own: &str) -> bool {
    VALUES.iter().any(|(value, others)| *value == own && is_among(word, others))
}
