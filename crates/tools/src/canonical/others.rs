//! What other agents' arguments mean for the tools that touch no file, and what a model may leave unsaid.

use serde_json::{Map, Value};

use super::conform::{as_list, as_object, as_text, items, says_nothing};
use super::words::is_among;
use super::{Canonical, Surroundings};

pub(super) fn translate(call: &mut Canonical, around: Surroundings) {
    match call.tool.as_str() {
        "todo_write" => drop_cancelled_todos(call),
        "ask_user" => ask(call),
        "explore" => {
            let is_general =
                |name: &str| is_among(name, "explore general general_purpose") && !around.agents.contains(&name);
            call.take(&["agent", "subagent_type"], |name| is_general(name.as_str()?).then_some(()));
            call.leave_unused(&["model", "run_in_background"]);
        }
        "shell_task_output" => call.leave_unused(&["block", "timeout", "filter"]),
        "web_fetch" => {
            if call.get(&["url"]).is_none()
                && let Some(url) = call.get(&["prompt"]).and_then(only_address)
            {
                call.set("url", url);
            }
            call.leave_unused(&["prompt", "format", "timeout"]);
        }
        "mcp_call" => {
            if let Some(server) = call.take(&["server_name", "server"], as_text) {
                let tool = call.take(&["tool_name", "tool", "name"], as_text).unwrap_or_default();
                call.set("name", format!("mcp__{server}__{tool}"));
            }
        }
        _ => {}
    }
}

/// Fills in what goes without saying, once the arguments have their own names and types.
pub(super) fn complete(call: &mut Canonical, around: Surroundings) {
    match call.tool.as_str() {
        "todo_write" => objects_in(call, "todos").for_each(|todo| _ = todo.entry("status").or_insert("pending".into())),
        "propose_plan" => {
            for target in objects_in(call, "target_files").filter(|target| !target.contains_key("action")) {
                let path = target.get("path").and_then(Value::as_str).unwrap_or_default();
                let action = match () {
                    () if target.contains_key("to") => "rename",
                    () if path.contains('*') || around.has_file(path) => "modify",
                    () => "create",
                };
                target.insert("action".into(), action.into());
            }
            tidy_targets(call);
        }
        // A model that fills in every argument gives an empty `content` beside its brief.
        "write_file" if call.arguments.contains_key("content_brief") => {
            call.arguments.retain(|key, value| key != "content" || !says_nothing(value));
        }
        _ => {}
    }
}

/// Only a rename has a `to`, and a file that is listed once for each of its changes is one target.
fn tidy_targets(call: &mut Canonical) {
    let Some(targets) = call.arguments.get_mut("target_files").and_then(Value::as_array_mut) else { return };
    for mut target in std::mem::take(targets) {
        if target["action"] != "rename" && target.as_object_mut().and_then(|it| it.shift_remove("to")).is_some() {
            call.unused.push("to".into());
        }
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
}

fn objects_in<'a>(call: &'a mut Canonical, list: &str) -> impl Iterator<Item = &'a mut Map<String, Value>> {
    call.arguments.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
}

/// The list has no such status, and neither "pending" nor "completed" would be true.
fn drop_cancelled_todos(call: &mut Canonical) {
    let Some(mut todos) = call.take(&["todos"], as_list) else { return };
    let count = todos.len();
    todos.retain(|todo| !todo["status"].as_str().is_some_and(|status| is_among(status, "cancelled canceled")));
    call.unused.extend((todos.len() < count).then(|| "cancelled todos".to_owned()));
    call.set("todos", todos);
}

/// Several questions become one, which names each one's options.
fn ask(call: &mut Canonical) {
    let read = |list: &Value| as_list(list)?.iter().map(as_object).collect::<Option<Vec<_>>>();
    let questions = call.take(&["questions"], read).unwrap_or_default();
    let is_one = questions.len() == 1;
    let mut texts = Vec::new();
    for mut question in questions {
        let text = question.shift_remove("question").as_ref().and_then(as_text);
        let options = question.shift_remove("options").as_ref().and_then(as_list).unwrap_or_default();
        call.unused.extend(question.into_iter().map(|(key, _)| key));
        let options: Vec<String> = options.iter().map(option_in_words).collect();
        match text {
            None => call.problems.push("each of `questions` needs its `question`".into()),
            Some(text) if is_one || options.is_empty() => texts.push(text),
            Some(text) => texts.push(format!("{text} ({})", options.join(" / "))),
        }
        if is_one && !options.is_empty() {
            call.set("options", options);
        }
    }
    if !texts.is_empty() {
        call.set("question", texts.join("\n"));
    }
    if let Some(options) = call.arguments.get_mut("options").filter(|options| options.is_array()) {
        *options = items(options).iter().map(option_in_words).collect();
    }
}

fn option_in_words(option: &Value) -> String {
    match (option["label"].as_str(), option["description"].as_str()) {
        (Some(label), Some(description)) if !description.is_empty() => format!("{label}: {description}"),
        (Some(label), _) => label.to_owned(),
        (None, _) => as_text(option).unwrap_or_else(|| option.to_string()),
    }
}

/// Gemini CLI has the model put the address in a sentence.
fn only_address(prompt: &Value) -> Option<String> {
    let mut addresses =
        prompt.as_str()?.split_whitespace().filter(|word| word.starts_with("http") && word.contains("://"));
    let only = addresses.next().filter(|_| addresses.next().is_none())?;
    Some(only.trim_end_matches(['.', ',', '?', '!']).to_owned())
}
