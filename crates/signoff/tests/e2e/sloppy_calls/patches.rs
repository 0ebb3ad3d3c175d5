//! `apply_patch`.

use std::os::unix::fs::PermissionsExt;

use super::*;

const EDIT: &str = "*** Update File: a.txt\n@@\n one\n-two\n+2\n";
const ADD: &str = "*** Add File: new/c.txt\n+c\n+\n";
const DELETE: &str = "*** Delete File: src/b.py\n";
const MOVE: &str = "*** Update File: src/b.py\n*** Move to: lib/b.py\n@@\n-Two = 2\n+TWO = 2\n";

fn text(files: &[&str]) -> String {
    format!("*** Begin Patch\n{}*** End Patch", files.concat())
}

fn patch(files: &[&str]) -> Step {
    call("apply_patch", json!({"input": text(files)}))
}

#[test]
fn gpt_models_are_offered_it_in_the_place_of_edit_file() {
    for (model, is_offered) in [("gpt-5", true), ("gpt-5-codex", true), ("claude-sonnet-4-5", false)] {
        let project = lines().script([say("Hi.")]);
        run(&project, &["--model", &format!("test/{model}"), "Go"]).exits(0);
        let tools = project.model.request(0).body()["tools"].to_string();
        assert_eq!((tools.contains("apply_patch"), tools.contains("edit_file")), (is_offered, !is_offered), "{model}");
    }
}

#[test]
fn hunks_change_their_lines_and_no_other_byte() {
    let twice = "class A:\n  def f():\n    x\nclass B:\n  def f():\n    x\n";
    let cases = [
        (
            twice,
            "@@ class B\n@@   def f():\n-    x\n+    y\n",
            "class A:\n  def f():\n    x\nclass B:\n  def f():\n    y\n",
        ),
        ("x\nx\nx\n", "@@\n-x\n+1\n@@\n-x\n+2\n", "1\n2\nx\n"),
        ("x\nx\n", "-x\n+y\n*** End of File\n", "x\ny\n"),
        ("a\n", "@@\n+b\n", "a\nb\n"),
        ("a\r\nb\r\nc", "@@ -1,2 +1,3 @@\n a\n-b\n+1\n+2\n", "a\r\n1\r\n2\r\nc"),
        ("\u{feff}a\nb", "@@\n a\n b\n+c\n", "\u{feff}a\nb\nc"),
        ("a  \n\n\tb – c\nd\n", "@@\n a\n\n b - c\n-d\n+e\n\n", "a  \n\n\tb – c\ne\n"),
        ("a\n", "@@\n-a\n+*** End Patch\n", "*** End Patch\n"),
    ];
    let project = project();
    cases.iter().enumerate().for_each(|(file, (before, ..))| project.write(file.to_string(), before));
    let update =
        |(file, (_, hunks, _)): (usize, &(&str, &str, &str))| patch(&[&format!("*** Update File: {file}\n{hunks}")]);
    project.model.push(all_at_once(cases.iter().enumerate().map(update)));
    let texts = texts(&run_in(&project, "accept-edits", 0));
    for (file, (_, hunks, after)) in cases.iter().enumerate() {
        assert_eq!(project.read(file.to_string()), *after, "{hunks}: {}", texts[file]);
    }
}

#[test]
fn each_file_is_an_edit_to_hooks_and_to_undo() {
    let project = overhearing(lines()).script([patch(&[EDIT, ADD, MOVE]), say("Done.")]);
    project.sh("chmod +x src/b.py");
    let before = project.tree();
    run_in(&project, "accept-edits", 0);
    let files = ["a.txt", "new/c.txt", "lib/b.py"].map(|file| project.read(file));
    assert_eq!(files, [LINES.replace("two", "2"), "c\n\n".into(), "TWO = 2\n".into()]);
    assert!(
        !project.exists("src/b.py") && project.path("lib/b.py").metadata().unwrap().permissions().mode() & 0o100 != 0
    );

    let heard = heard(&project);
    assert_eq!(heard.iter().map(|(tool, _)| tool.haystack()).collect::<Vec<_>>(), ["Edit", "Write", "Edit", "Edit"]);
    let first = json!({"file_path": project.path("a.txt"), "old_string": "one\ntwo", "new_string": "one\n2"});
    assert_eq!(heard[0].1, first);
    assert_eq!(project.model.request(1).results().len(), 1);
    project.run(&["undo", "--yes"]).exits(0);
    assert_eq!(project.tree(), before);
}

#[test]
fn it_may_come_as_plain_text_or_through_the_shell() {
    let text = text(&[EDIT]);
    let inside = format!("cd src && apply_patch <<'EOF'\n{}\nEOF", text.replace("a.txt", "../a.txt"));
    for step in [
        Step::default().raw_call("apply_patch", &text),
        call("apply_patch", json!({"patchText": text})),
        call("shell", json!({"command": ["apply_patch", text]})),
        call("shell", json!({"command": ["bash", "-lc", inside]})),
    ] {
        let project = lines().script([step, say("Done.")]);
        assert_eq!(all(&run_in(&project, "accept-edits", 0), "tool_proposed", "tool"), ["edit_file"]);
        assert_eq!(project.read("a.txt"), LINES.replace("two", "2"));
    }
}

#[test]
fn if_one_file_cannot_be_changed_none_is() {
    let objection = "[[hooks.PreToolUse]]\nmatcher = \"Write\"\ncommand = 'echo Not now >&2; exit 2'\n";
    for (project, last, why) in [
        (lines(), "*** Update File: src/b.py\n@@\n-Too = 2\n+x\n", "The nearest text"),
        (lines(), "*** Delete File: absent\n", "does not exist"),
        (lines().file("lib/b.py", "mine"), MOVE, "already exists"),
        (lines(), "*** Add File: c\nc\n", "must start with `+`"),
        (lines(), EDIT, "twice"),
        (lines().config("[permissions]\ndeny = [\"Edit(lib/**)\"]\n"), MOVE, "Edit(lib/**)"),
        (lines().file(".env", "A=1\n"), "*** Update File: .env\n*** Move to: env.txt\n", ".env"),
        (lines().config(objection), ADD, "Not now"),
        // Only writing the one shows that the other cannot be written.
        (lines(), "*** Delete File: src/b.py\n*** Add File: c\n+c\n*** Add File: c/d\n+d\n", "c/d"),
    ] {
        let before = project.tree();
        project.model.push([patch(&[EDIT, last]), say("Done.")]);
        let run = run_in(&project, "accept-edits", 0);
        assert_eq!(project.tree(), before, "{last}");
        assert_contains!(project.model.request(1).last_result().output, why);
        assert_eq!(decisions(&run).len(), results(&run).len());
    }
}

#[test]
fn each_file_is_held_to_the_plan() {
    for (action, is_covered) in [("delete", true), ("modify", false)] {
        let plan = plan(&[("a.txt", "modify"), ("src/b.py", action)], &[]);
        let project = lines().script([propose(plan), patch(&[EDIT, DELETE]), say("Done.")]);
        run(&project, &["--approve", "Go"]);
        assert_eq!((project.read("a.txt") != LINES, !project.exists("src/b.py")), (is_covered, is_covered));
        let said = if is_covered { "Deleted src/b.py" } else { "does not delete src/b.py" };
        assert_contains!(project.model.request(2).last_result().output, said);
    }
}
