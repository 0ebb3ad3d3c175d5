//! Files stay whole, and what tools say is true. The workspace crate's tests go through the kinds of files.

use super::*;

fn grep(pattern: &str) -> Step {
    call("grep", json!({"pattern": pattern}))
}

fn hook(event: &str, command: &str) -> String {
    format!("[[hooks.{event}]]\ncommand = '''{command}'''\n")
}

#[test]
fn a_gbk_file_never_gets_a_second_encoding() {
    let calls = read("a.py").and(edit("a.py", "1", "'新'")).and(write("a.py", "# 新\n")).and(edit("a.py", "1", "2"));
    let project = project().file("a.py", b"# \xbc\xc6\xcb\xe3\nx = 1\n").script([calls, say("Done.")]);
    let outputs = outputs(&run_in(&project, "accept-edits", 0));
    assert!(outputs[..3].iter().all(|output| output.contains("UTF-8")), "{outputs:?}");
    assert_eq!(project.tree()["a.py"], b"# \xbc\xc6\xcb\xe3\nx = 2\n");
}

#[test]
fn searches_name_what_they_cannot_read() {
    let project = project().file("open/a", "needle").file("closed/b", "needle").file("locked", "needle");
    let project = if project.sh("id -u").trim() == "0" { project.unprivileged() } else { project };
    project.sh("chmod 0 closed locked; mkfifo .gitignore open/.ignore");
    let project = project.script([grep("needle"), call("list_files", json!({})), say("Done.")]);
    let outputs = outputs(&run_in(&project, "accept-edits", 0));
    project.sh("chmod 700 closed");
    assert!(outputs[0].starts_with("open/a:1:needle\n") && outputs[1].starts_with("locked\nopen/a\n"), "{outputs:?}");
    assert_contains!(outputs[0], "cannot be read to the end: closed/, locked]");
    assert_contains!(outputs[1], "cannot be read to the end: closed/]");
    assert_contains!(outputs[1], ".gitignore, open/.ignore]");
}

#[test]
fn an_ignore_file_that_is_a_pipe_does_not_hold_up_a_read_only_command() {
    let project = project().script([shell("touch new; echo done"), say("Done.")]);
    project.sh("mkfifo .gitignore");
    assert_contains!(outputs(&run_in(&project, "plan", 0))[0], "done");
}

#[test]
fn a_link_shows_nothing_that_a_rule_denies() {
    let project = calc().file("private/a", "needle").script([grep("needle"), say("Done.")]);
    project.sh("ln -s private public; ln -s private/a b");
    let outputs = outputs(&run(&project, &["--deny", "Read(private/**)", "Go"]).exits(0));
    assert!(
        outputs[0].starts_with("[No matches in 2 files.]\n") && outputs[0].contains("a rule denies"),
        "{outputs:?}"
    );
    assert_lacks!(outputs[0], "private");
}

#[test]
fn colours_do_not_reach_the_model() {
    let red = r"printf '\033[1;31merror\033[0m: bad\n'";
    let project = calc().config(&hook("PostToolUse", &format!("{red} >&2; exit 2")));
    let project = project.script([shell(red), say("Done.")]);
    run_in(&project, "full", 0);
    let output = project.model.request(1).last_result().output;
    assert!(output.matches("error: bad").count() == 2 && !output.contains('\x1b'), "{output:?}");
}

#[test]
fn a_pdf_is_called_one() {
    let pdf = "%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n";
    let server = Server::start(move |_| Response::text(pdf));
    let calls = read("a.pdf").and(call("web_fetch", json!({"url": server.url()})));
    let project = calc().file("a.pdf", pdf).script([calls, say("Done.")]);
    let outputs = outputs(&run(&project, &["--mode", "full", "Read @a.pdf"]).exits(0));
    assert!(outputs.iter().all(|output| output.contains(" PDF")), "{outputs:?}");
    assert_lacks!(project.model.request(1).text(), "endobj");
}

#[test]
fn what_a_missed_edit_quotes_can_be_edited() {
    let again =
        compute(|request| edit("calc.py", request.last_result().output.split_once("is:\n").unwrap().1, "    pass"));
    let project = calc().script([edit("calc.py", "sum( range(N) )", "0"), again, say("Done.")]);
    run_in(&project, "accept-edits", 0);
    assert_eq!(project.read("calc.py"), "def total(n):\n    pass\n");
}

#[test]
fn a_formatting_hook_does_not_make_the_agents_own_files_stale() {
    let format = "for f in ?.py; do test -f b.p? && sed 's/ *= */ = /' $f > new && cat new > $f; done; rm -f new";
    let writes = |text: &str| write("a.py", text).and(write("b.py", text));
    let project = calc().config(&hook("PostToolUse", format)).script([writes("x=1\n"), writes("x=2\n"), say("Done.")]);
    let outputs = outputs(&run_in(&project, "accept-edits", 0));
    assert_contains!(outputs[1], "A hook has changed a.py:\n@@ -1 +1 @@\n-x=1\n+x = 1");
    assert_eq!([project.read("a.py"), project.read("b.py")], ["x = 2\n"; 2]);

    project.write("b.py", "mine\n");
    project.model.push([writes("x=3\n"), say("Done.")]);
    run(&project, &["--continue", "Again"]).exits(0);
    assert_eq!([project.read("a.py"), project.read("b.py")], ["x = 3\n", "mine\n"]);
}

#[test]
fn nor_does_one_that_runs_when_the_agent_stops() {
    let project = calc().config(&hook("Stop", "echo '# formatted' | tee -a ?.py"));
    let project = project.script([write("a.py", "x=1\n"), say("Done."), write("a.py", "x=2\n"), say("Done.")]);
    let served = project.serve(&["--mode", "accept-edits"]);
    let mut client = served.connect();
    for message in ["Write it", "Again"] {
        client.say(message);
        client.finish();
    }
    assert_eq!(project.read("a.py"), "x=2\n# formatted\n");
}

#[test]
fn a_mention_attaches_the_lines_that_it_names() {
    let project = project().file("calc.py", "one\ntwo\nthree\nfour\n").file("odd:1", "first\nsecond\n");
    let project = project.script([say("Seen.")]);
    run(&project, &["Compare @calc.py:1-2, @calc.py#L4 and @odd:1"]).exits(0);
    let text = project.model.request(0).text();
    for attached in ["calc.py:\n1\tone\n2\ttwo\n[", "calc.py:\n4\tfour\n", "odd:1:\n1\tfirst\n2\tsecond\n"] {
        assert_contains!(text, attached);
    }
    assert_lacks!(text, "three");
}

#[test]
fn the_frames_of_a_stack_trace_are_not_fetched() {
    let project = calc().script([say("Seen.")]);
    project.sh("git remote add origin https://github.com/acme/calc");
    run(&project, &["Is this #57?\n#0  total (n=3) at calc.c:2\n#1  run () at calc.c:7\n#2  main () at calc.c:9"])
        .exits(0);
    let text = project.model.request(0).text();
    assert_eq!((text.matches("Could not fetch").count(), text.contains("Could not fetch #57")), (1, true), "{text}");
}

#[test]
fn compaction_keeps_a_running_background_task() {
    let (sleep, _) = endless();
    let start = call("run_shell", json!({"command": sleep, "run_in_background": true}));
    let project = calc().script([start.usage(110_000, 10), say("A summary that leaves it out."), say("Done.")]);
    assert_eq!(run_in(&project, "full", 0).event("context_reset")["cause"], "compaction");
    assert_contains!(project.model.request(2).text(), &format!("- bg-1 is running: {sleep}"));
}
