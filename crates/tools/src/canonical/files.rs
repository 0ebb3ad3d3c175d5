//! What other agents' arguments for reading, searching and editing mean.

use serde_json::{Value, json};

use super::Canonical;
use super::conform::{as_boolean, as_integer, as_list, as_text};
use super::words::is_same;

pub(super) fn read(call: &mut Canonical) {
    // Gemini CLI counted from 0 for as long as it named the file so. All others count from 1.
    let skips = call.get(&["absolute_path"]).is_some();
    let unless_negative = |value: &Value| as_integer(value).filter(|line| *line >= 0);
    if let Some(offset) = call.take(&["offset"], unless_negative) {
        call.set("start_line", offset.saturating_add(skips.into()).max(1));
    }
    let pair = |value: &Value| match as_list(value)?.as_slice() {
        [first, last] => as_integer(first).zip(as_integer(last)),
        _ => None,
    };
    let range = call.take(&["view_range", "line_range", "lines"], pair);
    let start = call.take(&["start_line", "line_start", "from_line", "start"], unless_negative);
    let end = call.take_limit(&["end_line", "line_end", "to_line", "end"]);
    let count = call.take_limit(&["max_lines", "limit", "num_lines", "line_count"]);

    let starts = [start, range.map(|(first, _)| first)];
    starts.into_iter().flatten().for_each(|line| call.set("start_line", line.max(1)));
    let first = call.arguments.get("start_line").and_then(as_integer).unwrap_or(1);
    for last in [end, range.map(|(_, last)| last).filter(|last| *last > 0)].into_iter().flatten() {
        match last < first {
            true => call.problems.push(format!("the last line, {last}, lies before the first, {first}")),
            false => call.set("max_lines", last.saturating_sub(first).saturating_add(1)),
        }
    }
    count.into_iter().for_each(|count| call.set("max_lines", count));
}

pub(super) fn list(call: &mut Canonical) {
    if call.get(&["pattern", "glob"]).is_none()
        && let Some(ignored) = call.take(&["ignore", "exclude"], any_of)
    {
        call.set("pattern", format!("!{ignored}"));
    }
    call.take(&["recursive"], |value| as_boolean(value).filter(|is_recursive| *is_recursive));
    call.leave_unused(&["recursive", "depth", "limit", "offset", "ignore", "exclude", "case_sensitive"]);
    call.leave_unused(&["respect_git_ignore", "respect_gemini_ignore", "file_filtering_options"]);
}

pub(super) fn grep(call: &mut Canonical, called: &str) {
    call.rename(&["-C", "context_lines"], "context");
    call.rename(&["-A", "after_context"], "after");
    call.rename(&["-B", "before_context"], "before");
    call.rename(&["-i", "case_insensitive"], "ignore_case");
    call.rename(&["-F", "fixed_strings"], "literal");
    call.rename(&["file_type"], "type");
    call.rename(&["file_pattern"], "glob");
    if let Some(is_exact) = call.take(&["case_sensitive"], as_boolean) {
        call.set("ignore_case", !is_exact);
    }
    if let Some(limit) = call.take_limit(&["head_limit", "limit", "max_results", "total_max_matches"]) {
        call.set("limit", limit);
    }
    if call.take(&["-l", "names_only"], as_boolean) == Some(true) || is_same(called, "grep_files") {
        call.set("output_mode", "files_with_matches");
    }
    if let Some(glob) = call.take(&["glob", "include"], |value| any_of(value).filter(|_| value.is_array())) {
        call.set("glob", glob);
    }
    if call.get(&["glob", "include", "include_pattern"]).is_none()
        && let Some(excluded) = call.take(&["exclude"], any_of)
    {
        call.set("glob", format!("!{excluded}"));
    }
    // Lines are always numbered, and folders always entered.
    call.take(&["-n", "line_numbers"], |value| as_boolean(value).filter(|is_on| *is_on));
    call.take(&["-r", "recursive"], |value| as_boolean(value).filter(|is_on| *is_on));
    call.leave_unused(&["-n", "line_numbers"]);
}

/// One glob that matches what any of these does.
fn any_of(globs: &Value) -> Option<String> {
    let globs: Vec<String> = as_list(globs)?.iter().map(as_text).collect::<Option<_>>()?;
    Some(if let [only] = globs.as_slice() { only.clone() } else { format!("{{{}}}", globs.join(",")) })
}

pub(super) fn edit(call: &mut Canonical) {
    let tool_for = |command: &Value| match command.as_str()? {
        "view" => Some("read_file"),
        "create" => Some("write_file"),
        "str_replace" => Some("edit_file"),
        _ => None,
    };
    if let Some(command) =
        call.take(&["command"], |it| it.as_str().filter(|_| tool_for(it).is_none()).map(str::to_owned))
    {
        let instead = "to insert, replace a neighbouring line with itself and the new lines";
        return call.problems.push(format!("the command `{command}` does not exist here; {instead}"));
    }
    if let Some(tool) = call.take(&["command"], tool_for) {
        tool.clone_into(&mut call.tool);
        if tool == "read_file" {
            return read(call);
        }
    }
    if let Some(edits) = call.take(&["diff"], |diff| search_and_replace_blocks(diff.as_str()?)) {
        call.set("edits", edits);
    }
    if call.get(&["edits"]).is_some() {
        call.tool = "multi_edit".into();
    } else if let Some(count) = call.take_limit(&["expected_replacements"]) {
        // One is what an edit expects anyway, unless it is to replace all.
        if count > 1 || call.get(&["replace_all"]).is_some() {
            call.set("expected_replacements", count);
        }
    }
}

/// Cline's edits, in its present markers and in those of a merge conflict.
fn search_and_replace_blocks(diff: &str) -> Option<Vec<Value>> {
    let is_marker = |line: &str, signs: [char; 2], word: &str| {
        line.starts_with(signs) && line.trim_start_matches(signs).trim() == word
    };
    let (mut lines, mut edits) = (diff.split_inclusive('\n'), Vec::new());
    while let Some(opening) = lines.find(|line| !line.trim().is_empty()) {
        if !is_marker(opening, ['-', '<'], "SEARCH") {
            return None;
        }
        let mut until = |is_end: &dyn Fn(&str) -> bool| {
            let mut text = String::new();
            loop {
                match lines.next()? {
                    line if is_end(line) => return Some(text),
                    line => text += line,
                }
            }
        };
        let old = until(&|line| line.trim_end() == "=======")?;
        let new = until(&|line| is_marker(line, ['+', '>'], "REPLACE"))?;
        edits.push(json!({"old_string": old, "new_string": new}));
    }
    Some(edits)
}
