//! What real tools need works in both tiers, or the result names the narrowest remedy.

use std::net::UdpSocket;
use std::os::unix::net::UnixListener;

use super::*;

const OWN_SERVERS: &str = r#"
import asyncio, multiprocessing, os, socket, subprocess, tempfile

def talk(family, address, reach=None):
    server = socket.socket(family)
    server.bind(address)
    server.listen()
    client = socket.socket(family)
    client.connect(reach(server) if reach else server.getsockname())
    server.accept()[0].close()
    assert client.recv(1) == b"", "a closed socket must close"

talk(socket.AF_INET, ("127.0.0.1", 0))
talk(socket.AF_INET, ("", 0), lambda server: ("localhost", server.getsockname()[1]))
talk(socket.AF_UNIX, tempfile.mkdtemp() + "/" + "long" * 12)
talk(socket.AF_UNIX, f"\0signoff-{os.urandom(8).hex()}")

with socket.socket() as probe:
    probe.bind(("127.0.0.1", 0))
    free = probe.getsockname()
early = socket.socket()
assert early.connect_ex(free) != 0
late = socket.socket()
late.bind(free)
late.listen()
early.connect(free)

async def without_blocking():
    (await asyncio.open_connection(*free))[1].close()
asyncio.run(without_blocking())

with multiprocessing.Manager() as manager:
    assert manager.list([1])[0] == 1
subprocess.run(["node", "-e", "const s = require('http').createServer((_, r) => r.end()).listen(0, async () => {"
    "await fetch('http://localhost:' + s.address().port); process.exit(0) })"], check=True)
print("all reached")
"#;

#[test]
fn a_test_reaches_the_servers_that_it_started() {
    for (tier, mode) in tiers().flat_map(|tier| [(tier, "plan"), (tier, "accept-edits")]) {
        for &is_plain in users() {
            let project =
                in_tier(calc(), tier).file("own.py", OWN_SERVERS).script([shell("python3 own.py"), say("Done.")]);
            let project = if is_plain { project.unprivileged() } else { project };
            assert_eq!(outputs(&run_in(&project, mode, 0)), ["all reached"], "{tier}, {mode}, plain: {is_plain}");
        }
    }
}

#[test]
fn a_command_reaches_the_server_of_a_background_task() {
    let serve = "python3 -c 'import socket, os; s = socket.create_server((\"127.0.0.1\", 0)); \
                 os.symlink(str(s.getsockname()[1]), os.environ[\"TMPDIR\"] + \"/port\"); s.accept()[0].send(b\"hi\")'";
    let ask = "until [ -L $TMPDIR/port ]; do sleep 0.02; done; cat < /dev/tcp/127.0.0.1/$(readlink $TMPDIR/port)";
    for tier in tiers() {
        let task = call("run_shell", json!({"command": serve, "run_in_background": true}));
        let project = in_tier(calc(), tier).script([task, shell(ask), say("Done.")]);
        assert_eq!(outputs(&run_in(&project, "accept-edits", 0))[1], "hi", "{tier}");
    }
}

#[test]
fn the_users_other_services_stay_closed() {
    for tier in tiers() {
        let (project, web) = (in_tier(calc(), tier), Server::start(|_| Response::text("theirs")));
        let sockets = [project.outside().join("s"), project.path("s")];
        let unix = sockets.each_ref().map(|path| UnixListener::bind(path).unwrap());
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        let python = |code: String| shell(&format!("python3 -c 'from socket import *; import os; {code}'"));
        let (port, udp_port) = (web.port(), udp.local_addr().unwrap().port());
        let to_unix = |path: &str| format!("socket(AF_UNIX).connect({path})");
        let project = project.script([
            python(format!("create_connection((\"127.0.0.1\", {port}))")),
            // Its own server has the same port at another address.
            python(format!("s = create_server((\"127.0.0.2\", {port})); create_connection((\"127.0.0.1\", {port}))")),
            python(format!("socket().sendto(b\"GET /\", MSG_FASTOPEN, (\"127.0.0.1\", {port}))")),
            python(to_unix(&format!("{:?}", sockets[0]))),
            python(to_unix("\"s\"")),
            python(format!("l = os.environ[\"TMPDIR\"] + \"/l\"; os.symlink({:?}, l); {}", sockets[0], to_unix("l"))),
            python(format!("socket(type=SOCK_DGRAM).sendto(b\"x\", (\"127.0.0.1\", {udp_port})); exit(1)")),
            say("Done."),
        ]);
        let run = run_in(&project, "accept-edits", 0);
        assert!(run.events_of("tool_finished").iter().all(|it| it["is_error"] == true), "{tier}: {:#?}", outputs(&run));
        assert_contains!(outputs(&run)[0], &format!("Port {port} on the host is closed"));
        udp.set_nonblocking(true).unwrap();
        assert!(web.requests().is_empty() && udp.recv(&mut [0]).is_err(), "{tier}");
        assert!(unix.iter().all(|it| it.set_nonblocking(true).is_ok() && it.accept().is_err()), "{tier}");
    }
}

#[test]
fn commands_add_to_a_shared_cache_but_change_nothing_that_it_held() {
    let (cached, index) = ("$HOME/.cargo/registry/src/dep-1.0", "$HOME/.cargo/registry/index/config.json");
    let changes = [
        "echo bad >> lib.rs",
        "echo bad > new && mv -f new lib.rs",
        "rm lib.rs",
        "truncate -s 0 lib.rs",
        "chmod 0 lib.rs",
        "mv ../dep-1.0 ../old",
        "cd - && echo bad >> node_modules/linked.js",
        "ln lib.rs second && echo bad > second",
        "ln -s $PWD/lib.rs $TMPDIR/link && echo bad > $TMPDIR/link",
    ];
    for tier in tiers() {
        let adds =
            format!("mkdir {cached}/../dep-2.0 && cd $_ && echo a > f && echo b > f && mv f g && echo 2 > {index}");
        let project = in_tier(calc(), tier).script(changes.map(|change| shell(&format!("cd {cached} && {change}"))));
        let project = project.script([shell(&adds), say("Done.")]);
        project.sh(&format!("mkdir -p {cached} $(dirname {index}) && echo good > {cached}/lib.rs && echo 1 > {index}"));
        project.sh(&format!("mkdir node_modules && ln {cached}/lib.rs node_modules/linked.js"));
        let run = run(&project, &["--mode", "accept-edits", "--allow", "Bash", "Go"]).exits(0);
        assert_contains!(outputs(&run)[0], "Commands can add to it, but not change what it holds");
        let left = project.sh(&format!("cd {cached}; stat -c %a lib.rs; cat lib.rs ../dep-2.0/g {index}"));
        assert_eq!(left, "644\ngood\nb\n2\n", "{tier}: {:#?}", outputs(&run));
    }
}

#[test]
fn the_gradle_wrapper_takes_its_lock_and_finds_what_it_has_downloaded() {
    let wrapper =
        "cd ${GRADLE_USER_HOME:-$HOME/.gradle}/wrapper/dists/gradle-8/abc && : >> gradle.zip.lck && cat bin/gradle";
    for (tier, mode) in tiers().flat_map(|tier| [(tier, "plan"), (tier, "accept-edits")]) {
        let project = in_tier(calc(), tier).file("gradlew", wrapper).script([shell("sh gradlew"), say("Done.")]);
        project.sh(
            "d=~/.gradle/wrapper/dists/gradle-8/abc; mkdir -p $d/bin; echo 8 > $d/bin/gradle; : > $d/gradle.zip.lck",
        );
        assert_eq!(outputs(&run_in(&project, mode, 0)), ["8"], "{tier}, {mode}");
    }
}

#[test]
fn signing_and_a_push_to_a_folder_are_sent_to_the_host_for_that_one_command() {
    for tier in tiers() {
        let project = in_tier(calc(), tier).script([
            shell("git commit --allow-empty -m Signed"),
            shell("git push ../outside/remote.git HEAD:refs/heads/main"),
            say("Done."),
        ]);
        // Stands in for ssh-keygen, and fails as that does.
        project.write("../outside/sign", "#!/bin/sh\ncat ~/.ssh/id >/dev/null || { echo \"Couldn't load public key $HOME/.ssh/id: Permission denied\" >&2; exit 1; }\n");
        project.sh("mkdir ~/.ssh && echo key > ~/.ssh/id && chmod +x ../outside/sign && git init -q --bare ../outside/remote.git
             git config commit.gpgsign true; git config gpg.format ssh; git config user.signingkey ~/.ssh/id
             git config gpg.ssh.program $PWD/../outside/sign");
        let outputs = outputs(&run(&project, &["--mode", "accept-edits", "--allow", "Bash", "Go"]).exits(0));
        assert_contains!(outputs[0], "Signing needs the user's key");
        assert_contains!(outputs[1], "remote.git is outside the workspace");
        for output in outputs {
            assert_contains!(output, "Run this one command with access: \"host\".");
            assert_lacks!(output, "Read rule");
        }
    }
}

#[test]
fn a_plain_user_builds_and_proves_in_a_project_that_belongs_to_a_group() {
    if !rustix::process::geteuid().is_root() {
        return announce("SKIPPED a project of a group: only root can set that up");
    }
    for tier in tiers() {
        let build = "mkdir -p ${CARGO_TARGET_DIR:-sub/target} && echo built > ${CARGO_TARGET_DIR:-sub/target}/out";
        let project =
            in_tier(calc(), tier).file("sub/a", "").file(".gitignore", "target\n").git().config("proof_seconds = 60");
        let project = project.script([
            shell(build),
            propose(calc_plan()),
            fix_calc(),
            shell("echo b >> calc.py.orig; rm calc.py.orig"),
            say("Done."),
        ]);
        let project = project.unprivileged_in_a_group();
        let run = run(&project, &["--approve", "Go"]).exits(0);
        assert!(
            run.events_of("tool_finished").iter().all(|it| it["is_error"] == false),
            "{tier}: {:#?}",
            outputs(&run)
        );
        assert_eq!(run.event("receipt")["proof"]["verdict"], "proven", "{tier}");
        assert_eq!(project.sh("stat -c '%g %a' calc.py"), project.sh("stat -c '%g %a' test_calc.py"));
    }
}

#[test]
fn a_command_past_its_limits_is_ended_and_the_session_goes_on() {
    let many = "for i in $(seq 60); do sleep 600 & done; wait";
    let large = "python3 -c 'import time; held = b\"x\" * (200 << 20); time.sleep(600)'";
    for tier in tiers().chain(["off"]) {
        let project = in_tier(calc(), tier).config("sandbox_max_processes = 40\nsandbox_max_memory_mb = 100");
        let project =
            project.script([shell(many), shell(large), shell("cat /proc/self/oom_score_adj; ulimit -u"), say("Done.")]);
        let outputs = outputs(&run(&project, &["--mode", "accept-edits", "--allow", "Host", "Go"]).exits(0));
        assert_contains!(outputs[0], "over 40 processes");
        assert_contains!(outputs[1], "sandbox_max_memory_mb is 100");
        assert!(outputs[2].strip_prefix("800\n").is_some_and(|limit| limit.parse::<u64>().is_ok()), "{outputs:?}");
    }
}

#[test]
fn file_tools_and_commands_share_one_temp_folder() {
    for (tier, temp) in tiers().map(|tier| (tier, "$TMPDIR")).chain(has_isolated().then_some(("auto", "/tmp"))) {
        let name = |end: &str| format!("{temp}/one-folder-{}-{end}", std::process::id());
        let project = in_tier(calc(), tier).script([
            propose(calc_plan()),
            write(&name("a"), "by a tool"),
            shell(&format!("cat {}; echo by a command > {}", name("a"), name("b"))),
            call("read_file", json!({"path": name("b")})),
            fix_calc(),
            say("Done."),
        ]);
        let run = run(&project, &["--approve", "Go"]).exits(0);
        assert_eq!(outputs(&run)[2], "by a tool", "{tier}, {temp}: {:#?}", outputs(&run));
        assert_contains!(outputs(&run)[3], "by a command");
        assert_eq!(run.event("receipt")["files"].as_array().unwrap().len(), 1);
        assert!(!std::path::Path::new(&name("a")).exists());
    }
}

#[test]
fn a_file_of_the_users_in_tmp_is_seen_by_commands_once_it_has_been_read() {
    let log = tempfile::NamedTempFile::new_in("/tmp").unwrap();
    std::fs::write(&log, "the user's log").unwrap();
    let path = log.path().display().to_string();
    for tier in tiers() {
        let project = in_tier(calc(), tier).script([
            call("read_file", json!({"path": path})),
            shell(&format!("cat {path}")),
            say("Done."),
        ]);
        let outputs =
            outputs(&run(&project, &["--mode", "accept-edits", "--allow", &format!("Read(/{path})"), "Go"]).exits(0));
        assert_contains!(outputs[0], "the user's log");
        assert_eq!(outputs[1], "the user's log", "{tier}");
    }
}

#[test]
fn a_tool_that_does_not_say_why_it_could_not_write_is_told() {
    let project = in_tier(calc(), "restricted").script([shell("mkdir build 2>/dev/null"), say("Done.")]);
    assert_contains!(outputs(&run_in(&project, "plan", 0))[0], "A write to build was refused");
}

#[test]
fn env_files_of_tests_work_and_a_hidden_one_names_its_remedy() {
    for tier in tiers() {
        let fixture = || shell("sh fixture.sh");
        let project = in_tier(calc(), tier)
            .file("fixture.sh", "mkdir -p out && echo A=1 > out/fixture.env && cat out/fixture.env")
            .file("load.sh", "cat .env 2>/dev/null || { echo '.env: not found'; exit 1; }")
            .file(".gitignore", "out\n.env\n")
            .git()
            .file(".env", "TOKEN=abcdefghij\n")
            .script([fixture(), fixture(), shell("echo A=1 > $TMPDIR/.env; cat $TMPDIR/.env")])
            .script([shell("sh load.sh"), say("Done.")]);
        let outputs = outputs(&run_in(&project, "accept-edits", 0));
        assert_eq!(outputs[..3], ["A=1"; 3], "{tier}");
        assert_contains!(outputs[3], "sandbox_env_files");
    }
}

#[test]
fn logins_reach_their_registry_and_not_the_model() {
    for tier in tiers() {
        let registry = Server::start(|_| Response::text("a package"));
        let project = in_tier(calc(), tier).config(&format!("sandbox_hosts = [\"127.0.0.1:{}\"]", registry.port()));
        project.write(project.home().join(".netrc"), "machine 127.0.0.1 login me password dummy-netrc-phrase\n");
        project.write("../outside/.npmrc", "//npm.test/:_authToken=dummy-sibling-phrase\n");
        project.write("../outside/.git/config", "url = https://me:dummy-remote-phrase@git.test/a\n");
        let fetch = shell(&format!("curl -sSn {}", registry.url()));
        let project = project.script([
            fetch,
            shell("grep -rs phrase ../outside ~ --include='.n*' --include=config"),
            say("Done."),
        ]);
        let run = run_in(&project, "accept-edits", 0);
        assert!(registry.requests()[0].header("authorization").is_some(), "{tier}");
        assert_eq!(outputs(&run)[1].matches("[redacted").count(), 3, "{tier}: {:?}", outputs(&run));
        assert_lacks!(run.stdout, "-phrase");
    }
}
