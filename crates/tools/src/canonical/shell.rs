//! What other agents' arguments for a command mean.

use serde_json::Value;

use super::conform::{as_boolean, as_list, as_text};
use super::{Canonical, Surroundings};

const MILLISECONDS: u64 = 1_000;
const PATCH_START: &str = "*** Begin Patch";

pub(super) fn run(call: &mut Canonical, called: &str, around: Surroundings) {
    timeout(call, called);
    let escalates = call.take(&["dangerously_disable_sandbox", "with_escalated_permissions"], as_boolean);
    let permissions = call.take(&["sandbox_permissions"], |value| match value.as_str()? {
        "require_escalated" => Some(true),
        "use_default" => Some(false),
        _ => None,
    });
    if escalates == Some(true) || permissions == Some(true) {
        call.set("access", "host");
    }
    call.leave_unused(&["yield_time_ms", "max_output_tokens", "login", "tty", "prefix_rule"]);
    call.take(&["shell"], |shell| is_a_shell(shell.as_str()?).then_some(()));

    let Some(key) = call.key_of(&["command", "cmd", "script"]) else { return };
    let Some(mut command) = script(&call.arguments[&key]) else {
        return call.problems.push(format!("`{key}` must be one string, as it would be typed"));
    };
    call.arguments.shift_remove(&key);
    if let Some(more) = call.take(&["args"], |args| quoted(&words(args).filter(|_| args.is_array())?)) {
        command = format!("{command} {more}");
    }
    let folder = call.take(&["workdir", "cwd", "directory", "dir_path", "working_directory"], as_text);
    let folder = folder.filter(|folder| around.workspace.resolve(folder).named != around.workspace.root());
    if let Some((inside, patch)) = patch_in(&command).filter(|(inside, _)| inside.is_none() || folder.is_none()) {
        call.tool = "apply_patch".into();
        call.set("input", patch);
        inside.or(folder).into_iter().for_each(|folder| call.set("workdir", folder));
        return call.leave_unused(&["timeout_seconds", "access", "justification"]);
    }
    match folder {
        Some(folder) => call.set("command", in_folder(&command, &folder, around)),
        None => call.set("command", command),
    }
}

/// Claude Code, Codex and opencode count milliseconds, and others seconds. Nobody wants a limit of under a second, or
/// may have one of a thousand seconds, so where the tool's name does not tell the unit, the number does.
fn timeout(call: &mut Canonical, called: &str) {
    let seconds = call.take_limit(&["timeout_seconds", "timeout_sec", "timeout_secs"]).map(i64::unsigned_abs);
    let milliseconds = call.take_limit(&["timeout_ms"]).map(i64::unsigned_abs);
    let either = call.take_limit(&["timeout"]).map(i64::unsigned_abs).map(|timeout| {
        let is_in_seconds = called == "execute_command" || timeout < MILLISECONDS;
        if is_in_seconds { timeout } else { timeout.div_ceil(MILLISECONDS) }
    });
    for timeout in [seconds, milliseconds.map(|it| it.div_ceil(MILLISECONDS)), either].into_iter().flatten() {
        call.set("timeout_seconds", timeout);
    }
}

/// The command line that a string or a list of words stands for.
fn script(command: &Value) -> Option<String> {
    let Some(words) = words(command) else { return as_text(command) };
    match words.as_slice() {
        [line] => Some(line.clone()),
        [shell, flag, script] if is_a_shell(shell) && matches!(flag.as_str(), "-c" | "-lc") => Some(script.clone()),
        [program, patch] if program == "apply_patch" => Some(format!("apply_patch {patch}")),
        // These are several commands, and nothing says whether one may fail.
        [program, ..] if program.contains(char::is_whitespace) && !program.starts_with('/') => None,
        words => quoted(words),
    }
}

fn is_a_shell(program: &str) -> bool {
    matches!(program.trim_start_matches("/usr").trim_start_matches("/bin/"), "bash" | "sh")
}

fn words(list: &Value) -> Option<Vec<String>> {
    let word = |word: &Value| as_text(word).or_else(|| word.as_i64().map(|number| number.to_string()));
    as_list(list)?.iter().map(word).collect()
}

fn quoted(words: &[String]) -> Option<String> {
    shlex::try_join(words.iter().map(String::as_str)).ok()
}

/// No part of `command` runs if the folder cannot be entered.
fn in_folder(command: &str, folder: &str, around: Surroundings) -> String {
    let folder = match folder.chars().next() {
        Some('~') => around.workspace.resolve(folder).named.to_string_lossy().into_owned(),
        Some('-') => format!("./{folder}"),
        _ => folder.to_owned(),
    };
    let folder = format!("'{}'", folder.replace('\'', r"'\''"));
    let is_one_chain = !command.replace("&&", "").contains([';', '&', '\n', '#']) && !command.contains("||");
    if is_one_chain { format!("cd {folder} && {command}") } else { format!("cd {folder} && {{\n{command}\n}}") }
}

/// The folder and the patch of a command that does nothing but run Codex's `apply_patch`.
fn patch_in(command: &str) -> Option<(Option<String>, String)> {
    let (head, _) = command.split_once(PATCH_START)?;
    let (before, opening) = head.split_once("apply_patch")?;
    let folder = match shlex::split(before)?.as_slice() {
        [] => None,
        [cd, folder, and] if cd == "cd" && and == "&&" => Some(folder.clone()),
        _ => return None,
    };
    let patch = command[head.len()..].trim_end();
    let patch = match opening.trim() {
        "" => patch,
        opening => patch.strip_suffix(opening.strip_prefix("<<")?.trim().trim_matches(['\'', '"']))?,
    };
    Some((folder, patch.to_owned()))
}
