//! `apply_patch` and `multi_edit`: calls that stand for an edit of each of their files.
//!
//! They have no effect of their own. Each file is put to the gate and to hooks as `edit_file` or `write_file`.

mod change;
mod format;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use signoff_workspace::{Edit, Line};

use self::change::FileChange;
use self::format::Operation;
use crate::write_file::WriteFile;
use crate::{Context, PathArgument, Tool, ToolError};

/// Between the pieces of one file's edits, where they are shown as one `old_string` and one `new_string`.
const GAP: &str = "\n…\n";
const EXAMPLE: &str =
    "*** Begin Patch\n*** Update File: a.py\n@@ def f():\n-    return 1\n+    return 2\n*** End Patch";

pub trait Patch: Send + Sync {
    /// In the order in which they must be made. Looks at no file's content.
    fn edits(self: Box<Self>, context: &Context) -> Result<Vec<FileEdit>, ToolError>;
}

/// What a patch does to one file.
pub struct FileEdit {
    /// With `arguments`, the call that rules and hooks see.
    pub name: &'static str,
    pub arguments: Value,
    pub tool: Box<dyn Tool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApplyPatch {
    input: String,
    #[serde(default)]
    #[schemars(extend("unlisted" = true))]
    workdir: String,
}

impl Patch for ApplyPatch {
    fn edits(self: Box<Self>, context: &Context) -> Result<Vec<FileEdit>, ToolError> {
        let unreadable =
            |error| ToolError::Arguments(format!("{error}. Nothing was changed. A patch is like:\n{EXAMPLE}"));
        let mut files = format::parse(&self.input).map_err(unreadable)?;
        // To delete a file and add it again is to write it.
        files.dedup_by(|(path, later), (earlier_path, earlier)| {
            let is_rewritten =
                path == earlier_path && *earlier == Operation::Delete && matches!(later, Operation::Add(_));
            if is_rewritten {
                std::mem::swap(earlier, later);
            }
            is_rewritten
        });

        let mut named = HashSet::new();
        let mut argument = |path: &str| {
            let path = PathArgument::from(Path::new(&self.workdir).join(path).to_string_lossy().into_owned());
            match named.insert(path.place(context).real.clone()) {
                true => Ok(path),
                false => Err(ToolError::Arguments(format!(
                    "the patch names {} twice. Nothing was changed. Put all of its hunks under one header",
                    path.text()
                ))),
            }
        };
        let mut edits = Vec::new();
        for (path, operation) in files {
            let path = argument(&path)?;
            match operation {
                Operation::Add(content) => edits.push(FileEdit {
                    name: "write_file",
                    arguments: json!({"path": path.text(), "content": content}),
                    tool: Box::new(WriteFile { path, content: Some(content), content_brief: None }),
                }),
                Operation::Delete => edits.push(FileChange::Delete { path }.into()),
                Operation::Update { to: None, hunks } => {
                    edits.push(FileChange::Edit { path, edits: vec![Edit::Hunks(hunks)] }.into());
                }
                Operation::Update { to: Some(to), hunks } => {
                    let (from, to) = (Arc::new(path), Arc::new(argument(&to)?));
                    edits.push(FileChange::Leave { from: from.clone(), to: to.clone() }.into());
                    let hunks = (!hunks.is_empty()).then_some(Edit::Hunks(hunks));
                    edits.push(FileChange::Arrive { from, to, edits: hunks.into_iter().collect() }.into());
                }
            }
        }
        Ok(edits)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MultiEdit {
    path: PathArgument,
    edits: Vec<Replacement>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Replacement {
    old_string: String,
    new_string: String,
    #[serde(default)]
    replace_all: bool,
}

impl Patch for MultiEdit {
    fn edits(self: Box<Self>, _: &Context) -> Result<Vec<FileEdit>, ToolError> {
        if self.edits.is_empty() {
            return Err(ToolError::Arguments("`edits` is empty".into()));
        }
        let edit = |it: Replacement| Edit::Replace { old: it.old_string, new: it.new_string, all: it.replace_all };
        Ok(vec![FileChange::Edit { path: self.path, edits: self.edits.into_iter().map(edit).collect() }.into()])
    }
}

/// `edit_file` takes none of the added arguments. So if a hook rewrites such a call, it is refused and not half made.
impl From<FileChange> for FileEdit {
    fn from(change: FileChange) -> Self {
        let (edits, added) = match &change {
            FileChange::Edit { edits, .. } => {
                let is_everywhere = edits.iter().any(|edit| matches!(edit, Edit::Replace { all: true, .. }));
                (edits.as_slice(), if is_everywhere { json!({"replace_all": true}) } else { json!({}) })
            }
            FileChange::Delete { .. } => (&[][..], json!({"delete": true})),
            FileChange::Leave { to, .. } => (&[][..], json!({"move_to": to.text()})),
            FileChange::Arrive { from, edits, .. } => (edits.as_slice(), json!({"move_from": from.text()})),
        };
        let (old, new): (Vec<_>, Vec<_>) = edits.iter().flat_map(before_and_after).unzip();
        let mut arguments =
            json!({"path": change.path().text(), "old_string": old.join(GAP), "new_string": new.join(GAP)});
        for (name, value) in added.as_object().into_iter().flatten() {
            arguments[name] = value.clone();
        }
        Self { name: "edit_file", arguments, tool: Box::new(change) }
    }
}

fn before_and_after(edit: &Edit) -> Vec<(String, String)> {
    let side =
        |lines: &[Line], text: fn(&Line) -> Option<&str>| lines.iter().filter_map(text).collect::<Vec<_>>().join("\n");
    match edit {
        Edit::Replace { old, new, .. } => vec![(old.clone(), new.clone())],
        Edit::Hunks(hunks) => {
            hunks.iter().map(|it| (side(&it.lines, Line::before), side(&it.lines, Line::after))).collect()
        }
    }
}
