//! Bad input gets one line that names the cause and the fix, and changes nothing.

use super::*;

#[track_caller]
fn check(project: &Project, args: &[&str], code: i32, words: &[&str]) {
    let before = project.tree();
    let run = project.run(args).exits(code);
    let lines: Vec<_> = run.stderr.lines().collect();
    assert_eq!((lines.len(), run.stdout.as_str()), (1, ""), "{}", run.stderr);
    words.iter().for_each(|word| assert_contains!(lines[0], word));
    assert_eq!(project.tree(), before);
}

#[test]
fn a_bad_setting() {
    let project = calc().file(".signoff/config.toml", "\nsandbx = \"off\"\n");
    check(&project, &["run", "Go"], 2, &["config.toml:2", "sandbx", "did you mean `sandbox`"]);
    check(&calc(), &["run", "-c", "num_ctx=big", "Go"], 2, &["-c num_ctx", "whole number"]);
    check(&calc(), &["run", "--deny", "Bash(", "Go"], 2, &["--deny", "Bash("]);
    assert!(project.log_files().is_empty());
}

#[test]
fn no_provider_and_no_key() {
    let project = calc().unconfigured();
    check(&project, &["run", "Go"], 2, &["no model provider", "ANTHROPIC_API_KEY", "ollama"]);
    check(&project, &["run", "--model", "anthropic/x", "Go"], 2, &["needs a key", "ANTHROPIC_API_KEY"]);
    assert!(project.log_files().is_empty());
}

#[test]
fn an_unreachable_server() {
    // The port is ours for as long as the socket is, and nothing listens on it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    check(&calc(), &["run", "-c", &format!("provider.test.base_url=http://{address}/v1"), "Go"], 1, &[&address]);
}

#[test]
fn a_malformed_or_unsound_plan_file() {
    let header =
        |targets: &str| format!("---\ntitle: Fix\ntarget_files:\n{targets}\n---\nInclude the last number too.\n");
    let project = calc()
        .file("bad.md", header("  - {path: calc.py, action: mend}"))
        .file("unsound.md", header("  - {path: clac.py, action: modify}"));
    check(&project, &["apply", "bad.md"], 2, &["bad.md:4", "`mend` is not an action"]);
    check(&project, &["apply", "unsound.md"], 2, &["clac.py", "Did you mean `calc.py`?"]);
    check(&project, &["apply", "missing.md"], 2, &["missing.md"]);
    check(&project, &["apply"], 2, &["signoff plan"]);
    assert!(project.model.requests().is_empty());
}

#[test]
fn bad_usage() {
    let project = calc();
    check(&project, &["run"], 2, &["give a prompt"]);
    check(&project, &["run", "--mode", "build", "Go"], 2, &["approving a plan"]);
    check(&project, &["run", "--continue", "Go"], 2, &["no session"]);
    check(&project, &["run", "--resume", "nope", "Go"], 2, &["nope", "signoff sessions"]);
    check(&project, &["run", "--check", "if", "Go"], 2, &["--check", "not valid shell"]);
    check(&project, &["run", "--check", " ", "Go"], 2, &["--check is empty"]);
    check(&project, &["run", "--report", "no/such/r.md", "Go"], 2, &["no such folder"]);
    check(&project, &["-C", "nowhere", "run", "Go"], 2, &["nowhere"]);
    assert_contains!(project.run_with_input(&["run"], vec![b'x'; 2 << 20]).exits(2).stderr, "1 MiB");
}

#[test]
fn files_as_windows_saves_them_give_the_same_request() {
    let files = [
        (".signoff/config.toml", "max_output_tokens = 1234\n"),
        ("AGENTS.md", "# Rules\nUse tabs.\n"),
        (".claude/skills/tidy/SKILL.md", "---\ndescription: Tidies up\n---\nTidy.\n"),
        (
            "plan.md",
            "---\ntitle: Fix\ntarget_files:\n  - {path: calc.py, action: modify}\n---\nInclude the\nlast number too.\n",
        ),
    ];
    let request = |save: fn(&str) -> Vec<u8>| {
        let project = files
            .iter()
            .fold(project().file("calc.py", BROKEN), |project, (path, text)| project.file(path, save(text)));
        let project = project.script([say("Done.")]);
        project.run(&["apply", "plan.md"]).exits(0);
        let request = project.model.request(0);
        (request.output_limit(), request.text().replace(project.root().to_str().unwrap(), "ROOT"))
    };
    let clean = request(|text| text.into());
    assert_eq!(clean.0, Some(1234));
    assert_eq!(request(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into()), clean);
    assert_eq!(request(|text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()), clean);
}
