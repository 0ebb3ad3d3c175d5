//! Getting a sound plan out of a small model, which invents folders and says `delete` for a fix if it can.

use serde_json::{Value, json};
use signoff_plan::Shown;
use signoff_protocol::{Action, Plan};
use signoff_workspace::Workspace;

use super::briefing::Briefing;

/// Its plan is a few lines. More means that it is repeating itself.
pub(super) const MAX_TOKENS: u64 = 1_000;
const MAX_TARGETS: usize = 5;

/// It can name the files that it was shown, and the new ones that the task names. Tests only if the task speaks of them.
pub(super) fn schema(Briefing { task, survey }: &Briefing, needs_check: bool) -> Value {
    let words = task.to_lowercase();
    let says = |stems: &[&str]| words.split(|c: char| !c.is_alphanumeric()).any(|word| stems.contains(&word));
    let may_change_tests = says(&["test", "tests"]) && says(&["add", "write", "update", "new"]);
    let is_code = |file: &&Shown| if file.is_test { may_change_tests } else { !is_housekeeping(&file.path) };
    let shown = survey.shown.iter().filter(|file| is_code(file) || task.contains(&file.path) && !file.is_test);
    let mut paths: Vec<&str> = shown.map(|file| file.path.as_str()).collect();
    paths.extend(file_names(task).filter(|name| !survey.map.contains(name)));
    paths.dedup();

    let (mut path, mut most) = (json!({"type": "string"}), MAX_TARGETS);
    if !paths.is_empty() && !says(&["create", "new"]) || file_names(task).any(|name| paths.contains(&name)) {
        most = most.min(paths.len());
        path["enum"] = paths.into();
    }
    let mut actions = vec!["modify", "create"];
    actions.extend(says(&["delete", "remove"]).then_some("delete").filter(|_| says(&["file", "files"])));
    let target = json!({
        "type": "object",
        "properties": {"path": path, "action": {"type": "string", "enum": actions}},
        "required": ["path", "action"],
    });
    let mut schema = json!({
        "type": "object",
        "properties": {
            "title": {"type": "string", "maxLength": 60},
            "instructions": {"type": "string", "minLength": 30, "maxLength": 240},
            "target_files": {"type": "array", "items": target, "minItems": 1, "maxItems": most},
        },
        "required": ["title", "instructions", "target_files"],
    });
    if needs_check {
        schema["properties"]["checks"] = json!({"type": "array", "items": {"type": "string"}, "maxItems": 1});
    }
    schema
}

/// Given the choice, a small model puts these in every plan.
pub(super) fn is_housekeeping(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.starts_with('.') || name.starts_with("LICENSE") || name.ends_with(".md")
}

/// Words such as `src/new.py`.
fn file_names(task: &str) -> impl Iterator<Item = &str> {
    const EXTENSIONS: &str =
        "c cc cpp cs css go h html java js json jsx kt md php py rb rs sh sql swift toml ts tsx txt yaml yml";
    let words =
        task.split(|c: char| !c.is_alphanumeric() && !"./_-".contains(c)).map(|word| word.trim_end_matches('.'));
    words.filter(|word| word.rsplit_once('.').is_some_and(|(_, end)| EXTENSIONS.split(' ').any(|known| known == end)))
}

/// The disk knows better than the model whether a file is new.
pub(super) fn mended(mut plan: Plan, workspace: &Workspace) -> Plan {
    for target in plan.target_files.iter_mut().filter(|target| target.action == Action::Create) {
        if workspace.is_file(&target.path) {
            target.action = Action::Modify;
        }
    }
    plan
}
