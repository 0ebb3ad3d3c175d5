//! Values of the wrong type, and the ways to say that there is none.

use super::*;

#[test]
fn numbers_booleans_and_lists_may_come_as_strings() {
    let project = lines();
    let todos = json!({"todos": [{"content": "Look", "status": "pending"}]});
    let from_two = json!({"path": "a.txt", "start_line": 2});
    check_read_as(
        &project,
        json!([
            ["read_file", {"path": "a.txt", "start_line": "2"}, "read_file", from_two],
            ["read_file", {"path": ["a.txt"], "start_line": 2.0}, "read_file", from_two],
            ["read_file", {"arguments": from_two}, "read_file", from_two],
            ["read_file", from_two.to_string(), "read_file", from_two],
            ["edit_file", {"path": "a.txt", "old_string": "o", "new_string": 0, "replace_all": "True"},
             "edit_file", {"path": "a.txt", "old_string": "o", "new_string": "0", "replace_all": true}],
            ["todo_write", {"todos": todos["todos"].to_string()}, "todo_write", todos],
            ["todo_write", {"todos": "[{'content': 'Look', 'status': 'Pending'}]"}, "todo_write", todos],
            ["todo_write", {"todos": ["Look"]}, "todo_write", todos],
            ["todo_write", {"todos": []}, "todo_write", {"todos": []}],
            ["todo_write", {"todos": "[]"}, "todo_write", {"todos": []}],
            ["remember", {"content": "Tabs", "scope": "Project"}, "remember", {"content": "Tabs", "scope": "workspace"}],
            ["memory_forget", {"memory_id": "1"}, "memory_forget", {"memory_id": 1}],
        ]),
    );
    assert_eq!(project.read("a.txt"), "0ne\ntw0\nthree\nf0ur\nfive\n");
}

#[test]
fn a_plan_may_be_as_loose() {
    let targets = json!([{"path": "calc.py", "action": "modify", "to": null}]);
    for (targets, checks) in [
        (json!(targets.to_string()), json!(json!([CHECK]).to_string())),
        (json!(["calc.py"]), json!(CHECK)),
        (json!(["calc.py", {"path": "calc.py", "action": "modify", "to": "range(n + 1)"}]), json!([CHECK])),
        (json!({"file": "calc.py", "action": "Edit", "to": ""}), json!(format!("['{CHECK}']"))),
    ] {
        let plan = json!({
            "title": "Fix it", "instructions": ["Count n.", "No more."], "target_files": targets, "checks": checks,
            "edits": null, "refactor": "False", "commands": "None", "hosts": "", "manual_checks": "[]",
        });
        let project = calc().script([propose(plan), fix_calc(), say("Done.")]);
        let run = run(&project, &["--approve", "Fix it"]).exits(0);
        let plan = &run.event("plan_proposed")["plan"];
        assert_eq!((&plan["checks"], &plan["target_files"][0]["action"]), (&json!([CHECK]), &json!("modify")));
        assert!(plan["commands"].as_array().is_none_or(Vec::is_empty), "{plan}");
        assert_eq!(run.event("receipt")["status"], "passed");
    }
}

#[test]
fn each_way_to_leave_an_argument_out_does() {
    for nothing in [json!(null), json!(""), json!("null"), json!("None"), json!("undefined"), json!([]), json!({})] {
        let shell = json!({
            "command": "true", "description": nothing, "timeout_seconds": nothing, "run_in_background": nothing,
            "access": nothing, "workdir": nothing,
        });
        check_read_as(
            &lines(),
            json!([
                ["read_file", {"path": "a.txt", "start_line": nothing, "limit": nothing}, "read_file", {"path": "a.txt"}],
                ["list_files", {"path": nothing, "pattern": nothing}, "list_files", {}],
                ["grep", {"pattern": "o", "path": nothing, "glob": nothing, "context": nothing}, "grep", {"pattern": "o"}],
                ["run_shell", shell, "run_shell", {"command": "true"}],
                ["write_file", {"path": "c", "content": "c", "content_brief": nothing},
                 "write_file", {"path": "c", "content": "c"}],
                ["remember", {"content": "Tabs", "scope": nothing}, "remember", {"content": "Tabs"}],
            ]),
        );
    }
    check_read_as(
        &lines(),
        json!([
            ["read_file", {"path": "a.txt", "max_lines": 0, "end_line": -1}, "read_file", {"path": "a.txt"}],
            ["run_shell", {"command": "true", "timeout_seconds": 0}, "run_shell", {"command": "true"}],
        ]),
    );
}

#[test]
fn a_real_value_is_never_taken_for_none() {
    let project = lines().file("null/c.txt", "None\n");
    let same = |tool: &str, arguments: Value| json!([tool, arguments, tool, arguments]);
    let texts = check_read_as(
        &project,
        json!([
            same("grep", json!({"pattern": "None", "path": "null"})),
            same("edit_file", json!({"path": "a.txt", "old_string": "one\n", "new_string": ""})),
            same("edit_file", json!({"path": "a.txt", "old_string": "two", "new_string": "null"})),
            same("write_file", json!({"path": "empty", "content": ""})),
            same("write_file", json!({"path": "list", "content": "[1,  2]"})),
            same("write_file", json!({"path": "none", "content": "None"})),
        ]),
    );
    assert_eq!(texts[0].trim_end(), "null/c.txt:1:None");
    let files = ["a.txt", "empty", "list", "none"].map(|file| project.read(file));
    assert_eq!(files, ["null\nthree\nfour\nfive\n", "", "[1,  2]", "None"]);
}

#[test]
fn an_unclear_call_is_shown_a_correct_one() {
    let texts = check_refused(
        &lines(),
        json!([
            ["Read", {"file_path": "a.txt", "pages": "1-2"}, "unknown field `pages`"],
            ["Read", {"file_path": "a.txt", "path": "src/b.py"}, "unknown field `file_path`"],
            ["Read", {"file_path": "a.txt", "offset": 2, "start_line": 3}, "`start_line` is given twice"],
            ["read_file", {"path": "a.txt", "start_line": "two"}, "`start_line` must be a JSON integer"],
            ["edit_file", {"path": "a.txt", "old_string": "one", "new_string": null}, "missing field `new_string`"],
            ["edit_file", {"path": "a.txt", "old_string": "o", "new_string": "", "replace_all": "some"}, "boolean"],
            ["edit_file", {"path": "a.txt", "old_string": "", "new_string": "", "delete": true}, "unknown field"],
            ["shell", {"command": ["touch a", "touch b"]}, "must be one string"],
            ["todo_write", {"todos": [{"content": "Look", "owner": "me"}]}, "unknown field `owner`"],
            ["propose_plan", {"title": "T", "target_files": ["a.txt"], "checks": "[\"true\", "}, "`checks` must be"],
        ]),
    );
    texts.iter().for_each(|text| assert_contains!(text, "A correct call of"));
    assert_contains!(texts[0], r#"like {"path":"<path>"}. It also takes start_line, max_lines."#);
}

#[test]
fn a_servers_schema_gives_its_arguments_their_types() {
    let server = "/../../node_modules/@modelcontextprotocol/server-everything/dist/index.js";
    let project = lines();
    project.run(&["mcp", "add", "all", "--", "node", &format!("{}{server}", env!("CARGO_MANIFEST_DIR"))]).exits(0);
    let (sum, echo, image) = ("mcp__all__get-sum", "mcp__all__echo", "mcp__all__get-annotated-message");
    let numbers = json!({"a": 2, "b": 1.5});
    let texts = check_read_as(
        &project,
        json!([
            [sum, {"a": "2", "b": "1.5"}, sum, numbers],
            ["mcp_call", {"name": sum, "arguments": r#"{"a": "2", "b": 1.5}"#}, sum, numbers],
            ["use_mcp_tool", {"server_name": "all", "tool_name": "get-sum", "arguments": numbers}, sum, numbers],
            [echo, {"message": "null"}, echo, {"message": "null"}],
            [image, {"messageType": "Success", "includeImage": null}, image, {"messageType": "success"}],
        ]),
    );
    assert_contains!(texts[0], "3.5");
    check_refused(&project, json!([[sum, {"a": "two"}, r#"arguments like {"a":1,"b":1}"#]]));
}
