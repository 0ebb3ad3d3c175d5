//! The network is open by host, through Signoff's proxy. Every server here is the test's own, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::*;

/// A company's proxy. It answers for every host itself, so no name is ever looked up.
struct UsersProxy {
    port: u16,
    heads: Arc<Mutex<Vec<String>>>,
}

impl UsersProxy {
    fn start() -> Self {
        let (listener, heads) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<String>>>::default());
        let proxy = Self { port: listener.local_addr().unwrap().port(), heads: heads.clone() };
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head = head_of(&stream);
                heads.lock().unwrap().push(head.clone());
                if head.starts_with("CONNECT") {
                    _ = stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
                    head_of(&stream);
                }
                _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nserved\n");
            }
        });
        proxy
    }

    fn behind(&self, project: Project) -> Project {
        let address = format!("http://me:pass@127.0.0.1:{}", self.port);
        project.env("http_proxy", &address).env("https_proxy", &address)
    }

    fn requests(&self) -> Vec<String> {
        self.heads.lock().unwrap().iter().map(|head| head.split(" HTTP/").next().unwrap().into()).collect()
    }
}

fn head_of(stream: &TcpStream) -> String {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn with_network(command: &str) -> Step {
    call("run_shell", json!({"command": command, "access": "network"}))
}

#[test]
fn named_hosts_are_open_through_the_users_proxy_and_others_are_refused_by_name() {
    for (tier, mode) in tiers().flat_map(|tier| [(tier, "plan"), (tier, "accept-edits")]) {
        let proxy = UsersProxy::start();
        let project = proxy.behind(in_tier(calc(), tier)).config("sandbox_hosts = [\"example.test:8443\"]").script([
            shell("curl -sS -H 'Host: other.test' http://example.test:8443/a?b"),
            shell("curl -sS --proxytunnel http://example.test:8443/"),
            shell("curl -sS http://example.test:8443/ http://other.test/ http://example.test:9/"),
            shell("python3 -c 'import urllib.request as u; u.urlopen(\"https://third.test\")'"),
            say("Done."),
        ]);
        let run = run_in(&project, mode, 0);
        let outputs = outputs(&run);
        assert_eq!(outputs[..2], ["served", "served"], "{tier}, {mode}");
        assert_contains!(outputs[2], "refused for other.test, example.test:9.");
        assert_contains!(outputs[3], "refused for third.test. If the command needs that, run it with access");
        assert_lacks!(outputs.join(""), "sandbox_ports");
        let expected =
            ["GET http://example.test:8443/a?b", "CONNECT example.test:8443", "GET http://example.test:8443/"];
        assert_eq!(proxy.requests(), expected);
        let first = proxy.heads.lock().unwrap()[0].to_lowercase();
        assert!(first.contains("host: example.test:8443") && first.contains("authorization: basic bwu6cgfzcw=="));
        assert!(run.events_of("approval_requested").is_empty());
    }
}

#[test]
fn npm_is_refused_at_once_and_told_why() {
    for tier in tiers() {
        let proxy = UsersProxy::start();
        let project = in_tier(calc().file(".npmrc", "registry=https://npm.example.test/\n"), tier);
        let project = proxy.behind(project).script([shell("npm install left-pad"), say("Done.")]);
        let output = &outputs(&run_in(&project, "accept-edits", 0))[0];
        assert_contains!(output, "refused for npm.example.test.");
        assert_lacks!(output, "Timed out");
        assert_lacks!(output, "devdir");
        assert_eq!(proxy.requests(), [""; 0]);
    }
}

#[test]
fn a_wildcard_never_leads_to_this_machine_and_an_exact_name_does() {
    for tier in tiers() {
        let (closed, open) = (Server::start(|_| Response::text("closed")), Server::start(|_| Response::text("open")));
        let by_proxy = |host: &str, server: &Server| format!("curl -sS --noproxy '' http://{host}:{}/", server.port());
        let ways = ["a.localhost", "127.0.0.1", "0x7f.1", "0.0.0.0", "[::ffff:127.0.0.1]"];
        let project = in_tier(calc(), tier)
            .config(&format!("sandbox_hosts = [\"*\", \"*.localhost\", \"localhost:{}\"]", open.port()))
            .script(ways.map(|host| shell(&by_proxy(host, &closed))))
            .script([shell(&by_proxy("localhost", &open)), shell(&format!("curl -sS {}", open.url())), say("Done.")]);
        let outputs = outputs(&run_in(&project, "accept-edits", 0));
        outputs[..ways.len()].iter().for_each(|output| assert_contains!(output, "local or private address"));
        assert_eq!(outputs[ways.len()..], ["open", "open"], "{tier}");
        assert_eq!(closed.requests().len(), 0);
    }
}

#[test]
fn a_network_command_reaches_the_registry_that_was_set_at_the_start_and_nothing_else() {
    for tier in tiers() {
        let [registry, other] = [(); 2].map(|()| Server::start(|_| Response::text("a package")));
        let [to_registry, to_other] = [&registry, &other].map(|server| format!("curl -sS {}", server.url()));
        let project = in_tier(calc().file(".npmrc", format!("registry={}/\n", registry.url())), tier).script([
            shell(&format!("echo @a:registry={} >> .npmrc; {to_registry}", other.url())),
            with_network(&to_registry),
            with_network(&to_other),
            with_network(&format!("{to_other} --noproxy ''")),
            shell(&to_registry),
            say("Done."),
        ]);
        let run = run(&project, &["--mode", "accept-edits", "--allow", "Network(curl *)", "Go"]);
        assert_eq!(outputs(&run)[1], "a package", "{tier}");
        assert_contains!(outputs(&run)[3], &format!("refused for 127.0.0.1:{}. A network command", other.port()));
        assert_eq!(other.requests().len(), 0);
        assert_eq!(run.event("receipt")["hosts"], json!([format!("127.0.0.1:{}", registry.port())]));
    }
}

#[test]
fn another_host_is_one_question_while_the_command_waits_and_can_be_saved() {
    for tier in tiers() {
        let (proxy, both) = (UsersProxy::start(), "curl -sS http://a.test/ http://a.test/2 http://b.test/");
        let project =
            proxy.behind(in_tier(calc(), tier)).script([with_network(both), with_network(both), say("Done.")]);
        let served = project.serve(&["--mode", "accept-edits", "--allow", "Network(curl *)"]);
        let mut client = served.connect();
        client.say("Go");
        let question = client.answer_with(json!({"answer": "text", "text": "Always, in this project"}));
        assert_contains!(question["question"], "a.test");
        assert_contains!(client.answer("no")["question"], "b.test");
        client.finish();
        for finished in client.of("tool_finished") {
            assert_contains!(finished["output"], "served\nserved\n");
            assert_contains!(finished["output"], "refused for b.test.");
        }
        assert_eq!(client.of("approval_requested").len(), 2);
        assert_contains!(project.read(".signoff/config.local.toml"), "sandbox_hosts = [\n    \"a.test\",\n]");
    }
}

#[test]
fn a_plan_opens_its_hosts_to_its_network_commands_if_a_person_approves_it() {
    let (proxy, fetch) = (UsersProxy::start(), "curl -sS http://docs.test/");
    let mut plan = calc_plan();
    (plan["network_commands"], plan["hosts"]) = (json!(["curl *"]), json!(["docs.test"]));
    let script = || [propose(plan.clone()), shell(fetch), fix_calc(), say("Done.")];
    let project = proxy.behind(calc()).script(script());
    let served = project.serve(&[]);
    let mut client = served.connect();
    client.say("Go");
    client.approve();
    client.finish();
    assert_eq!(client.of("tool_finished")[1]["output"], "served");
    assert_eq!(client.of("receipt")[0]["hosts"], json!(["docs.test"]));

    let unread = proxy.behind(calc()).script(script());
    let run = run(&unread, &["--approve", "--allow", "Network(curl *)", "Go"]).exits(0);
    assert_contains!(outputs(&run)[1], "refused for docs.test.");
}

#[test]
fn a_background_task_is_told_of_a_refusal_while_it_runs() {
    let task = "curl -s http://a.test/ >/dev/null; touch $TMPDIR/tried; sleep 600";
    let project = calc().script([
        call("run_shell", json!({"command": task, "run_in_background": true})),
        shell("until [ -e $TMPDIR/tried ]; do sleep 0.02; done"),
        call("shell_task_output", json!({"task_id": "bg-1"})),
        say("Done."),
    ]);
    assert_contains!(outputs(&run_in(&project, "accept-edits", 0))[2], "refused for a.test.");
}

#[test]
fn a_host_that_is_no_host_is_an_error_in_settings_and_in_plans() {
    let run = run(&calc().config("sandbox_hosts = [\"a.test/path\"]"), &["Go"]);
    assert_contains!(run.stderr, "\"a.test/path\" is not a host");

    let mut plan = calc_plan();
    plan["hosts"] = json!(["a*.test"]);
    let project = calc().script([propose(plan), say("Done.")]);
    assert_contains!(outputs(&super::run(&project, &["Go"]))[0], "\"a*.test\" is not a host");
}
