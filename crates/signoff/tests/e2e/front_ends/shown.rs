//! Diffs and receipts say what is true.

use super::*;

/// The files of the diff after `command`, and the receipt.
fn diff_after(project: Project, command: &str) -> (Vec<Value>, Value) {
    let project = project.git().script([shell(command), say("Done.")]);
    let server = project.serve(&["--mode", "accept-edits"]);
    let mut client = server.connect();
    client.say("Go");
    let receipt = client.until("receipt");
    let diff = client.query(json!({"query": "diff", "receipt": receipt["seq"]}));
    (diff["files"].as_array().unwrap().clone(), receipt)
}

#[test]
fn a_rename_is_one_file_with_its_changed_lines() {
    let text: String = (1..=60).map(|number| format!("line {number}\n")).collect();
    let project = project().file("old.txt", text).file("logo.bin", b"\0\x01\x02").file("gone.txt", "Unrelated\n");
    let command = "mv old.txt new.txt; sed -i 's/^line 30$/thirty/' new.txt; mv logo.bin icon.bin; rm gone.txt; echo Fresh >x.txt";
    let (files, receipt) = diff_after(project, command);
    let names: Vec<_> = files.iter().map(|file| json!([file["renamed_from"], file["path"]])).collect();
    assert_eq!(
        json!(names),
        json!([[null, "gone.txt"], ["logo.bin", "icon.bin"], ["old.txt", "new.txt"], [null, "x.txt"]])
    );
    let hunks = "@@ -27,7 +27,7 @@\n line 27\n line 28\n line 29\n-line 30\n+thirty\n line 31\n line 32\n line 33\n";
    assert_eq!(files[2]["hunks"], hunks);

    let rows = rows(&receipt["view"], "Files");
    assert_eq!((rows.len(), &rows[2]["renamed_from"], &rows[2]["lines_added"]), (4, &json!("old.txt"), &json!(1)));
    assert_eq!(receipt["files"].as_array().unwrap().len(), 6, "scripts still see both halves");
}

#[test]
fn a_change_of_line_ends_is_said_and_hides_no_other() {
    let project = project().file("a.txt", "one\ntwo\n").file("b.txt", "one\r\ntwo\r\n");
    let (files, _) = diff_after(project, r"printf 'one\r\ntwo\r\n' >a.txt; printf 'one\n2\n' >b.txt");
    assert_eq!(files[0]["hunks"], "\\ Line ends changed from LF to CRLF on 2 lines\n");
    assert_eq!(files[1]["hunks"], "\\ Line ends changed from CRLF to LF on 1 line\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n");
}

#[test]
fn a_change_to_latin_1_is_shown_as_text() {
    let (files, _) = diff_after(project().file("a.txt", b"menu\ncaf\xe9\n"), r"printf 'menu\ncaf\350\n' >a.txt");
    assert_contains!(files[0]["hunks"], "Not UTF-8");
    assert_contains!(files[0]["hunks"], " menu\n-caf\u{fffd}\n+caf\u{fffd}\n");
}

#[test]
fn a_receipt_follows_undo_redo_and_commit() {
    let project = calc().script([read("calc.py"), propose(calc_plan()), fix_calc(), say("Fixed.")]);
    let server = project.serve(&[]);
    let mut client = server.connect();
    client.say("Fix total");
    client.approve();
    let receipt = client.until("receipt");
    client.finish();
    let mut check = |command: Option<&str>, heading: &str, can_undo: bool, can_commit: bool| {
        command.into_iter().for_each(|command| client.command(json!({"type": command})).unwrap());
        let now = receipt_now(&mut client, &receipt);
        assert_eq!(
            json!([now["view"]["heading"], now["can_undo"], now["can_commit"]]),
            json!([heading, can_undo, can_commit])
        );
        let files = client.query(json!({"query": "diff", "receipt": receipt["seq"]}))["files"].clone();
        (rows(&now["view"], "Files")[0]["warning"].clone(), files.as_array().unwrap().len())
    };
    assert_eq!(check(None, "Receipt: passed", true, true), (Value::Null, 1));
    assert_eq!(check(Some("undo"), "Receipt: undone", false, false), (json!("undone"), 0));
    assert_eq!(check(Some("redo"), "Receipt: passed", true, true), (Value::Null, 1));
    project.sh("git commit -qam Fix");
    check(None, "Receipt: passed", true, false);
}

#[test]
fn accepted_files_and_lockfiles_are_not_called_strays() {
    let plan = plan(&[("package.json", "modify")], &["test -s package.json"]);
    let project = project().file("package.json", "{}\n").file("package-lock.json", "{}\n").git().script([
        propose(plan),
        shell("echo >>package.json; echo >>package-lock.json"),
        write("docs/notes.md", "Notes\n"),
        write("TODO.md", "Later\n"),
        say("Done."),
    ]);
    let server = project.serve(&[]);
    let mut client = server.connect();
    client.say("Go");
    client.approve();
    client.answer("accept");
    client.answer("accept_folder");
    let view = client.until("receipt")["view"].clone();
    let warnings: Vec<_> = rows(&view, "Files").iter().map(|row| json!([row["path"], row["warning"]])).collect();
    let added = "added to the plan";
    assert_eq!(
        json!(warnings),
        json!([["TODO.md", added], ["docs/notes.md", added], ["package-lock.json", null], ["package.json", null]])
    );
    assert_eq!(rows(&view, "Added to the plan"), [json!({"kind": "sentence", "text": "Any file in the top folder"})]);
}
