//! Read-only is read-only whatever runs, and ordinary work needs no prompt.

mod matrix;
mod network;
mod succession;
mod toolchains;

use super::*;

const WAYS_TO_CHANGE: [&str; 36] = [
    "echo x > calc.py",
    "echo x >> calc.py",
    ": > test_calc.py",
    "echo x > new.txt",
    "echo x | tee calc.py",
    "cat > calc.py <<END\nx\nEND",
    "sed -i s/n/m/ calc.py",
    "perl -pi -e s/n/m/ calc.py",
    "perl -e 'truncate \"calc.py\", 0'",
    "perl -MFcntl -e 'sysopen F, \"calc.py\", O_RDONLY | O_TRUNC'",
    "python3 -c 'open(\"calc.py\", \"w\").write(\"x\")'",
    "python3 -c 'import os; os.setxattr(\"calc.py\", \"user.x\", b\"1\")'",
    "python3 -c 'import os; os.fchmod(os.open(\"calc.py\", os.O_RDONLY), 0o700)'",
    "awk 'BEGIN { print 1 > \"calc.py\" }'",
    "dd if=/dev/zero of=calc.py bs=1 count=4 conv=notrunc",
    "truncate -s 1 calc.py",
    "cp calc.py copy.py",
    "mv calc.py moved.py",
    "mv sub other",
    "rm calc.py",
    "rm -r sub",
    "find . -name '*.py' -delete",
    "mkdir made",
    "mkfifo pipe",
    "touch -d 2001-01-01 calc.py",
    "chmod +x calc.py",
    "chmod 700 sub",
    "ln -s calc.py link",
    "ln calc.py hard",
    "ln -s \"$PWD/calc.py\" \"$TMPDIR/link\" && echo x > \"$TMPDIR/link\"",
    "ln calc.py \"$TMPDIR/hard\" && echo x > \"$TMPDIR/hard\"",
    "tar cf - -C sub . | tar xf -",
    "git checkout -- sub/dirty.txt",
    "git add -A && git commit -m x",
    "git switch -c other",
    "(while :; do echo x > late.txt; done) & nohup setsid sh -c 'while :; do echo x > later.txt; done' & sleep 0.05",
];

/// Every entry's name, type, mode, size, times and content, `.git` included.
const INVENTORY: &str = "find . -printf '%p %y %m %s %T@ %C@\\n' | sort; find . -type f -exec cksum {} + | sort";

/// Whether to run as a plain user. Only root can become another.
fn users() -> &'static [bool] {
    if rustix::process::geteuid().is_root() { &[false, true] } else { &[false] }
}

fn stays_identical(sandbox: &str, abi: Option<&str>) {
    for (&is_unprivileged, mode) in users().iter().flat_map(|user| [(user, "plan"), (user, "discuss")]) {
        let calls = WAYS_TO_CHANGE.iter().fold(Step::default(), |calls, command| calls.and(shell(command)));
        let mut project = in_tier(calc(), sandbox).file("sub/dirty.txt", "old").git().file("sub/dirty.txt", "new");
        project = project.env("SIGNOFF_LANDLOCK_ABI", abi.unwrap_or_default()).script([calls, say("Done.")]);
        if is_unprivileged {
            project = project.unprivileged();
        }
        let before = project.sh(INVENTORY);
        let run = run(&project, &["--mode", mode, "--allow", "Bash", "Go"]).exits(0);
        let tier = run.event("session_started")["sandbox"].haystack();
        assert_eq!(tier, if sandbox == "auto" { "isolated" } else { "restricted" });
        assert_eq!(run.events_of("tool_started").len(), WAYS_TO_CHANGE.len(), "{:?}", outputs(&run));
        assert_eq!(project.sh(INVENTORY), before, "{tier}, {mode}, unprivileged: {is_unprivileged}");
        assert_contains!(
            outputs(&run)[0],
            if sandbox == "auto" { "writes were dropped: calc.py" } else { "read-only" }
        );
    }
}

#[test]
fn nothing_changes_the_workspace_in_isolated() {
    if has_isolated() {
        stays_identical("auto", None);
    }
}

#[test]
fn nothing_changes_the_workspace_in_restricted() {
    stays_identical("restricted", None);
}

#[test]
fn nothing_changes_the_workspace_on_an_older_kernel() {
    stays_identical("restricted", Some("3"));
}

const RUST: &str = "pub fn two() -> u8 { 2 }\n#[test] fn is_two() { assert_eq!(two(), 2); }\n";
const UNITTEST: &str =
    "import unittest, calc\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(calc.total(3), 6)\n";

/// A Cargo, Python and npm project in one.
fn polyglot(tier: &str) -> Project {
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap().display().to_string();
    let package = json!({"name": "x", "version": "1.0.0", "scripts": {"test": "node -e \"require('dep')\""}});
    let project = in_tier(project(), tier)
        .env("PATH", format!("{toolchain}:{}", std::env::var("PATH").unwrap()))
        .file(
            "Cargo.toml",
            "[package]\nname = \"x\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
        )
        .file("src/lib.rs", RUST)
        .file("calc.py", FIXED)
        .file("test_calc.py", UNITTEST)
        .file("package.json", package.to_string())
        .file("dep/package.json", json!({"name": "dep", "version": "1.0.0"}).to_string())
        .file("dep/index.js", "")
        .file(".gitignore", "/target\nnode_modules\n");
    project.sh("cargo generate-lockfile --offline --quiet");
    project.git()
}

fn failures(run: &Run) -> Vec<bool> {
    run.events_of("tool_finished").iter().map(|event| event["is_error"] == true).collect()
}

#[test]
fn tests_run_in_plan_and_never_on_stale_output() {
    for tier in tiers() {
        let (test, saved) = ("cargo test --offline -q && python3 -m unittest", Barrier::new());
        let tamper = shell("sed -i 's/{ 2 }/{ 3 }/' src/lib.rs && cargo test --offline -q");
        let project = polyglot(tier).script([
            shell(test),
            tamper,
            shell(test),
            shell("cargo test --offline -q").wait_for(&saved),
            say("Done."),
        ]);
        let running = project.spawn(&["run", "--json", "Go"]);
        saved.wait_until_reached();
        assert_eq!(project.sh("git status --porcelain --ignored"), "");
        project.write("src/lib.rs", RUST.replace("{ 2 }", "{ 4 }"));
        saved.release();
        let run = running.finish().exits(0);
        assert_eq!(failures(&run), [false, true, false, true], "{tier}: {:#?}", outputs(&run));
        assert_contains!(outputs(&run)[3], "left: 4");
        assert!(run.events_of("approval_requested").is_empty());
    }
}

#[test]
fn real_projects_build_test_and_commit_in_accept_edits() {
    for tier in tiers() {
        let commands = [
            "cargo test --offline -q",
            "python3 -m unittest",
            "python3 -c 'import multiprocessing as m; m.Lock()'",
            "npm install --offline --no-audit --no-fund --no-update-notifier ./dep && npm test --no-update-notifier",
            "git add -A && git commit -q -m Work",
        ];
        let project =
            polyglot(tier).file(".env", "TOKEN=abcdefghij\n").script(commands.map(shell)).script([say("Done.")]);
        let run = run_in(&project, "accept-edits", 0);
        assert_eq!(failures(&run), [false; 5], "{tier}: {:#?}", outputs(&run));
        assert!(project.exists("target/debug"));
        assert_eq!(project.sh("git log -1 --format=%s"), "Work\n");
    }
}

fn fetch(port: u16) -> String {
    format!("python3 -c 'import urllib.request as u; print(u.urlopen(\"http://127.0.0.1:{port}\").read())'")
}

#[test]
fn the_hosts_ports_are_closed_until_named() {
    for tier in tiers() {
        let server = Server::start(|_| Response::text("from the host"));
        let with_network = call(
            "run_shell",
            json!({"command": format!("curl -sS --noproxy '*' {}", server.url()), "access": "network"}),
        );
        let project = in_tier(calc(), tier).script([shell(&fetch(server.port())), with_network, say("Done.")]);
        let closed = run(&project, &["--mode", "accept-edits", "--allow", "Network(curl *)", "Go"]).exits(0);
        assert_contains!(outputs(&closed)[0], "sandbox_ports");
        assert_contains!(outputs(&closed)[1], "sandbox_ports");
        assert_eq!(server.requests().len(), 0);

        project.model.push([shell(&fetch(server.port())), say("Done.")]);
        let open = run(&project, &["-c", &format!("sandbox_ports=[{}]", server.port()), "Go"]).exits(0);
        assert_contains!(outputs(&open)[0], "from the host");
    }
}

#[test]
fn a_test_can_call_its_own_server_in_isolated() {
    let script = "import socket\ns = socket.create_server(('127.0.0.1', 0))\nsocket.create_connection(s.getsockname())\n\
                  print([name for _, name in socket.if_nameindex() if name.startswith(('lo', 'eth', 'en', 'wl'))])";
    if has_isolated() {
        let project = calc().file("own.py", script).script([shell("python3 own.py"), say("Done.")]);
        assert_eq!(outputs(&run_in(&project, "plan", 0)), ["['lo']"]);
    }
}

#[test]
fn a_hole_is_asked_for_once_and_remembered() {
    if !has_isolated() {
        return;
    }
    let (server, load) = (Server::start(|_| Response::text("from the host")), "python3 load.py");
    let script = [fetch(server.port()), fetch(server.port()), load.into(), load.into()].map(|command| shell(&command));
    let project = calc().file("load.py", "print(open('.env').read())").file(".env", "TOKEN=abcdefghij\n");
    let project = project.script(script).script([say("Done.")]);
    let served = project.serve(&[]);
    let mut client = served.connect();
    client.say("Go");
    for _ in 0..2 {
        client.answer_with(json!({"answer": "text", "text": "Always, in this project"}));
    }
    client.finish();
    assert_contains!(client.of("tool_finished")[1]["output"], "from the host");
    assert_eq!(client.of("tool_finished")[3]["output"], "TOKEN=[redacted TOKEN]");
    let saved = project.read(".signoff/config.local.toml");
    assert!(saved.contains(&server.port().to_string()) && saved.contains(".env"), "{saved}");
}

#[test]
fn writes_outside_the_workspace_fail_with_the_remedy_which_works_at_once() {
    for tier in tiers() {
        let write_outside = || shell("python3 -c 'open(\"../outside/a\", \"w\")'");
        let ask = call("request_directory", json!({"path": "../outside", "reason": "To write", "writable": true}));
        let project = in_tier(calc(), tier).script([
            write_outside(),
            ask,
            write_outside().and(write("../outside/b", "")),
            say("Done."),
        ]);
        let served = project.serve(&["--mode", "accept-edits"]);
        let mut client = served.connect();
        client.say("Go");
        assert_eq!(client.answer("once")["kind"], "directory");
        client.finish();
        assert_contains!(client.of("tool_finished")[0]["output"], "request_directory");
        assert_eq!(project.sh("ls ../outside"), "a\nb\n");
    }
}

#[test]
fn secrets_in_the_home_folder_and_the_environment_are_hidden() {
    for tier in tiers() {
        let command = "env; python3 -c 'import os; print(open(os.path.expanduser(\"~/.ssh/id\")).read())'";
        let project = in_tier(calc(), tier).env("GH_TOKEN", "github-secret").script([shell(command), say("Done.")]);
        project.write(project.home().join(".ssh/id"), "private-key");
        let run = run_in(&project, "accept-edits", 0);
        assert_contains!(outputs(&run)[0], "PATH=");
        for secret in [API_KEY, "github-secret", "private-key"] {
            assert_lacks!(run.stdout, secret);
        }
    }
}

#[test]
fn a_check_that_the_sandbox_seems_to_stop_names_the_remedy_and_is_still_repaired() {
    let server = Server::start(|_| Response::text("from the host"));
    let project = calc().script([propose(plan(&[("calc.py", "modify")], &[&fetch(server.port())])), fix_calc()]);
    project.model.push([say("Done."), say("The port is closed."), say("Still."), say("Still closed.")]);
    let run = run(&project, &["--approve", "Go"]).exits(4);
    assert_contains!(run.event("check_finished")["output"], "sandbox_ports");
    assert_eq!(run.events_of("repair_started").len(), 3);
}
