//! The tools of Claude Code, Codex, opencode, Gemini CLI and Cline.

use super::*;

#[test]
fn every_agents_way_to_read_gives_the_same_lines() {
    let own = json!({"path": "a.txt", "start_line": 2, "max_lines": 2});
    let texts = check_read_as(
        &lines(),
        json!([
            ["Read", {"file_path": "a.txt", "offset": 2, "limit": 2}, "read_file", own],
            ["read", {"filePath": "a.txt", "offset": "2", "limit": "2"}, "read_file", own],
            ["read_file", {"absolute_path": "a.txt", "offset": 1, "limit": 2}, "read_file", own],
            ["read_file", {"path": "a.txt", "start_line": 2, "end_line": 3}, "read_file", own],
            ["str_replace_editor", {"command": "view", "path": "a.txt", "view_range": [2, 3]}, "read_file", own],
        ]),
    );
    for text in texts {
        assert!(text.contains("two") && text.contains("three") && !text.contains("four"), "{text}");
    }
}

#[test]
fn commands_keep_their_words_their_folder_and_their_time() {
    let timed = |seconds: u64| json!({"command": "true", "timeout_seconds": seconds});
    let texts = check_read_as(
        &lines(),
        json!([
            ["shell", {"command": ["echo", "a  b", "$HOME;"]}, "run_shell", {"command": "echo 'a  b' '$HOME;'"}],
            ["shell", {"command": ["bash", "-lc", "ls"], "workdir": "src"}, "run_shell", {"command": "cd 'src' && ls"}],
            ["exec_command", {"cmd": "false || ls", "workdir": "src"},
             "run_shell", {"command": "cd 'src' && {\nfalse || ls\n}"}],
            ["run_shell_command", {"command": "ls", "dir_path": "."}, "run_shell", {"command": "ls"}],
            ["shell", {"command": "[\"ls\", \"src\"]"}, "run_shell", {"command": "ls src"}],
            ["bash", {"command": "[ \"a\" = \"a\" ] && true"}, "run_shell", {"command": "[ \"a\" = \"a\" ] && true"}],
            ["bash", {"command": "{ \"true\"; }"}, "run_shell", {"command": "{ \"true\"; }"}],
            ["Bash", {"command": "true", "timeout": 120_000}, "run_shell", timed(120)],
            ["Bash", {"command": "true", "timeout": 9_500}, "run_shell", timed(10)],
            ["Bash", {"command": "true", "timeout": 60}, "run_shell", timed(60)],
            ["shell", {"command": ["true"], "timeout_ms": "30000"}, "run_shell", timed(30)],
            ["run_shell", {"command": "true", "timeout": 30}, "run_shell", timed(30)],
            ["Bash", {"command": "true", "dangerouslyDisableSandbox": true},
             "run_shell", {"command": "true", "access": "host"}],
            ["execute_command", {"command": "true", "requires_approval": false}, "run_shell", {"command": "true"}],
        ]),
    );
    assert_eq!(texts[..3], ["a  b $HOME;", "b.py", "b.py"]);
    assert_contains!(texts[13], "no effect here: requires_approval");

    let astray = json!([["shell", {"command": "true; touch stray", "workdir": "absent"}, "absent"]]);
    check_refused(&lines(), astray);
}

#[test]
fn every_agents_edit_and_write_is_made() {
    let project = lines();
    let edit = |old: &str, new: &str| json!({"path": "a.txt", "old_string": old, "new_string": new});
    let blocks = "------- SEARCH\nfour\n=======\n4\n+++++++ REPLACE\n";
    let two = json!([{"old_string": "five", "new_string": "V"}, {"old_string": "V", "new_string": "5"}]);
    check_read_as(
        &project,
        json!([
            ["Edit", {"file_path": "a.txt", "old_string": "one", "new_string": "1"}, "edit_file", edit("one", "1")],
            ["edit", {"filePath": "a.txt", "oldString": "two", "newString": "2"}, "edit_file", edit("two", "2")],
            ["replace", {"file_path": "a.txt", "old_string": "three", "new_string": "3", "expected_replacements": 1},
             "edit_file", edit("three", "3")],
            ["replace_in_file", {"path": "a.txt", "diff": blocks}, "edit_file", edit("four\n", "4\n")],
            ["MultiEdit", {"file_path": "a.txt", "edits": two}, "edit_file", edit("five\n…\nV", "V\n…\n5")],
            ["Write", {"file_path": "c", "content": "c"}, "write_file", {"path": "c", "content": "c"}],
            ["write_to_file", {"path": "d", "content": "d"}, "write_file", {"path": "d", "content": "d"}],
            ["Edit", {"file_path": "e", "old_string": "", "new_string": "e"},
             "edit_file", {"path": "e", "old_string": "", "new_string": "e"}],
        ]),
    );
    assert_eq!(["a.txt", "c", "d", "e"].map(|file| project.read(file)), ["1\n2\n3\n4\n5\n", "c", "d", "e"]);

    let half = json!([{"old_string": "one", "new_string": "1"}, {"old_string": "absent", "new_string": ""}]);
    check_refused(
        &lines(),
        json!([
            ["MultiEdit", {"file_path": "a.txt", "edits": half}, "in edit 2"],
            ["replace", {"file_path": "a.txt", "old_string": "o", "new_string": "0", "expected_replacements": 2},
             "occurs 3 times, not 2"],
        ]),
    );
}

#[test]
fn searches_keep_their_flags() {
    let cases = json!([
        ["Grep", {"pattern": "two", "-i": true, "-n": true}, "a.txt:2:two\nsrc/b.py:1:Two = 2"],
        ["Grep", {"pattern": "two", "-i": true, "type": "py"}, "src/b.py:1:Two = 2"],
        ["Grep", {"pattern": "two", "-A": 1, "output_mode": "content"}, "a.txt:2:two\na.txt-3-three"],
        ["Grep", {"pattern": "two", "-B": "1"}, "a.txt-1-one\na.txt:2:two"],
        ["Grep", {"pattern": "two", "-C": 1}, "a.txt-1-one\na.txt:2:two\na.txt-3-three"],
        ["Grep", {"pattern": "o", "output_mode": "files_with_matches"}, "a.txt\nsrc/b.py"],
        ["Grep", {"pattern": "o", "output_mode": "count"}, "a.txt:3\nsrc/b.py:1"],
        ["Grep", {"pattern": "o", "path": "a.txt", "offset": 2, "head_limit": 1}, "a.txt:4:four"],
        ["Grep", {"pattern": "two.three", "multiline": true}, "a.txt:2:two\na.txt:3:three"],
        ["grep_files", {"pattern": "o", "include": "*.py"}, "src/b.py"],
        ["search_file_content", {"pattern": "o", "include": "*.py"}, "src/b.py:1:Two = 2"],
        ["search_files", {"path": ".", "regex": "o", "file_pattern": "*.py"}, "src/b.py:1:Two = 2"],
        ["Glob", {"pattern": "**/*.py"}, "src/b.py"],
        ["LS", {"path": ".", "ignore": ["*.py", "*.md"]}, "a.txt"],
        ["list_directory", {"dir_path": "src"}, "src/b.py"],
    ]);
    let cases = cases.as_array().unwrap();
    let project = lines().script(all_at_once(cases.iter().map(|case| call(&case[0].haystack(), case[1].clone()))));
    for (case, text) in cases.iter().zip(texts(&run_in(&project, "plan", 0))) {
        assert_eq!(text.trim_end(), case[2], "{case}");
    }
}

#[test]
fn todos_notes_and_questions_are_taken() {
    let todos = json!({"todos": [{"content": "Look", "status": "in_progress"}]});
    let texts = check_read_as(
        &lines(),
        json!([
            ["TodoWrite", {"todos": [{"content": "Look", "status": "in_progress", "activeForm": "Looking"}]},
             "todo_write", todos],
            ["update_plan", {"plan": [{"step": "Look", "status": "in_progress"}]}, "todo_write", todos],
            ["write_todos", {"todos": [{"description": "Look", "status": "in-progress"},
                                       {"description": "Wait", "status": "cancelled"}]}, "todo_write", todos],
            ["save_memory", {"fact": "Tabs"}, "remember", {"content": "Tabs"}],
        ]),
    );
    assert_contains!(texts[0], "no effect here: activeForm");

    let question = json!({"question": "Which?", "options": [{"label": "A", "description": "fast"}, {"label": "B"}]});
    let task = json!({"prompt": "Look", "subagent_type": "Explore"});
    let project = lines().script([call("AskUserQuestion", json!({"questions": [question]})), call("Task", task)]);
    project.model.push([say("Seen."), say("Done.")]);
    let run = run(&project, &["--mode", "dont-ask", "Go"]);
    let arguments: Vec<_> = run.events_of("tool_proposed").iter().map(|call| call["arguments"].clone()).collect();
    assert_eq!(arguments, [json!({"question": "Which?", "options": ["A: fast", "B"]}), json!({"task": "Look"})]);
}

#[test]
fn rules_and_hooks_see_one_call_whatever_its_name() {
    let calls = [
        call("run_shell", json!({"command": "touch x", "timeout_seconds": 5})),
        call("Bash", json!({"command": "touch x", "timeout": 5_000})),
        call("shell", json!({"command": ["bash", "-lc", "touch x"], "timeout_ms": 5_000, "workdir": null})),
        call("execute_command", json!({"command": ["touch", "x"], "timeout": "5"})),
    ];
    let project = overhearing(lines()).script(all_at_once(calls.clone()));
    run_in(&project, "full", 0);
    assert_eq!(heard(&project), vec![(json!("Bash"), json!({"command": "touch x", "timeout": 5_000})); 4]);

    let elsewhere = call("shell", json!({"command": ["cat", "b.py"], "workdir": "src"}));
    let others = [elsewhere, call("view", json!({"filePath": "src/b.py"}))];
    let project = lines().script(all_at_once(calls.into_iter().chain(others)));
    let run = run(&project, &["--mode", "full", "--deny", "Bash(touch *)", "--deny", "Read(src/b.py)", "Go"]);
    assert_eq!(decisions(&run), ["deny"; 6]);
}

#[test]
fn waiting_for_a_task_under_another_name_is_no_circle() {
    let start = call("Bash", json!({"command": endless().0, "run_in_background": true}));
    let polls = vec![call("BashOutput", json!({"bash_id": "bg-1"})); 7];
    let project =
        lines().script([start]).script(polls).script([call("KillShell", json!({"shell_id": "bg-1"})), say("Done.")]);
    assert_eq!(texts(&run_in(&project, "full", 0)).pop().unwrap(), "[bg-1 was ended]");
}
