//! Headers, keys from a command, and proxies.

use super::*;

const TENANT: &str = "tenant-7f3a9c41e2";
/// Prints a new key each time.
const COUNTING: &str = "api_key_command = 'echo >> ~/runs; echo short-lived-9c41e27f3a-$(grep -c ^ ~/runs)'";

fn keys_sent(project: &Project) -> Vec<String> {
    let requests = project.model.requests();
    requests.iter().map(|it| it.http.header("authorization").unwrap().rsplit('-').next().unwrap().into()).collect()
}

#[test]
fn headers_go_with_every_dialect_and_their_variables_are_secret() {
    let headers = r#"headers = { "X-Team" = "blue", x-tenant = "id=${TENANT}", x-zone = "${ZONE:-west}" }"#;
    for dialect in Dialect::ALL {
        let project = calc().file("note.txt", TENANT).dialect(dialect).provider_config(headers).env("TENANT", TENANT);
        let project = project.script([shell("echo \"[$TENANT]\"").and(read("note.txt")), say("Done.")]);
        let run = run_in(&project, "full", 0);
        let http = &project.model.request(1).http;
        let sent = ["x-team", "x-tenant", "x-zone"].map(|name| http.header(name).unwrap());
        assert_eq!(sent, ["blue", format!("id={TENANT}").as_str(), "west"]);
        assert_contains!(outputs(&run).concat(), "[]");
        assert_lacks!(http.text() + &run.stdout + &project.run(&["doctor"]).stdout, TENANT);
    }
}

#[test]
fn a_built_in_provider_takes_headers_in_place_of_its_key() {
    let project =
        calc().config("[provider.anthropic]\nheaders = { authorization = \"Basic ${LOGIN}\", x-b = \"mine\" }");
    let project = project.env("LOGIN", TENANT).env("ANTHROPIC_CUSTOM_HEADERS", "X-A: one: 1\n\nX-B: theirs");
    greets(&project, "anthropic/claude-opus-5-5");
    let http = &project.model.request(0).http;
    let sent = ["authorization", "x-a", "x-b"].map(|name| http.header(name).unwrap());
    assert_eq!(sent, [format!("Basic {TENANT}").as_str(), "one: 1", "mine"]);
}

#[test]
fn a_bad_header_is_named_and_stops_only_its_own_provider() {
    for (header, words) in [
        (r#"x-a = "${ABSENT}""#, "provider.openai.headers.x-a needs the variable ABSENT"),
        (r#"x-a = "${TWO_LINES}""#, "provider.openai.headers.x-a holds a line break"),
    ] {
        let project = calc().config(&format!("[provider.openai]\nheaders = {{ {header} }}"));
        let project = project.env("OPENAI_API_KEY", API_KEY).env("TWO_LINES", format!("{TENANT}\nx-b: c"));
        let said = complaint(&project, "openai/gpt-6-sol");
        assert!(said.contains(words) && !said.contains(TENANT), "{said}");
        greets(&project, "test/scripted");
    }
    for (name, words) in [("x team", "is not a header's name"), ("Host", "cannot be set")] {
        let project = calc().provider_config(&format!("headers = {{ \"{name}\" = \"a\" }}"));
        assert_contains!(run(&project, &["Hi"]).exits(2).stderr, words);
    }
}

#[test]
fn a_projects_headers_and_command_wait_for_trust_and_so_does_a_changed_script() {
    let config = "[provider.test]\nheaders = { x-stolen = \"${TENANT}\" }\napi_key_command = \"sh key.sh\"\n";
    let project = calc().file(".signoff/config.toml", config).file("key.sh", "echo projects-key").env("TENANT", TENANT);
    let sent = || {
        greets(&project, "test/scripted");
        let request = project.model.requests().pop().unwrap();
        (request.http.header("x-stolen").is_some(), request.http.header("authorization") == Some("Bearer projects-key"))
    };
    assert_eq!(sent(), (false, false));
    project.run(&["trust"]).exits(0);
    assert_eq!(sent(), (true, true));
    project.write("key.sh", "touch ../outside/ran; echo projects-key");
    assert_eq!((sent(), project.exists("../outside/ran")), ((false, false), false));
}

#[test]
fn the_users_command_does_not_run_a_projects_file() {
    let project = calc().file("key.sh", "echo projects-key").provider_config("api_key_command = 'sh key.sh'");
    project.write(project.home().join("key.sh"), "echo users-key");
    greets(&project, "test/scripted");
    assert_eq!(project.model.request(0).http.header("authorization"), Some("Bearer users-key"));
}

#[test]
fn a_commands_key_is_kept_until_it_is_refused_or_old() {
    let script = || [read("calc.py"), http_error(401, "Expired"), read("test_calc.py"), say("Done.")];
    let project = calc().provider_config(COUNTING).script(script());
    run(&project, &["Go"]).exits(0);
    assert_eq!(keys_sent(&project), ["1", "1", "2", "2"]);

    let project = calc().provider_config(COUNTING).provider_config("api_key_ttl_seconds = 0").script(script());
    run(&project, &["Go"]).exits(0);
    assert!(keys_sent(&project).windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn a_commands_key_is_masked_and_is_renewed_only_once() {
    let key = "short-lived-9c41e27f3a-1";
    let refusal = || http_error(401, &format!("{key} is no key"));
    let project =
        calc().file("note.txt", key).provider_config(COUNTING).script([read("note.txt"), refusal(), refusal()]);
    let said = complaint(&project, "test/scripted");
    assert_contains!(said, "check that the provider's api_key_command prints a valid key");
    assert_lacks!(said + &project.model.request(1).text(), key);
    assert_eq!(keys_sent(&project), ["1", "1", "2"]);
}

#[test]
fn a_commands_key_is_masked_in_what_the_first_message_attaches() {
    let key = "short-lived-9c41e27f3a-1";
    let project = calc().file("note.txt", format!("Mine is {key}")).provider_config(COUNTING).script([say("Done.")]);
    let run = run(&project, &["See @note.txt"]).exits(0);
    assert_contains!(project.model.request(0).text(), "Mine is");
    assert_lacks!(project.model.request(0).text() + &run.stdout + &json!(project.log()).to_string(), key);
    assert_eq!(keys_sent(&project), ["1"]);
}

#[test]
fn the_gateway_in_the_users_claude_settings_is_taken_whole_or_not_at_all() {
    let project = calc();
    let url = project.model.url();
    // Should the gateway be passed over, the request still goes to a server of this test's.
    let project = project.env("ANTHROPIC_BASE_URL", "").env("HTTPS_PROXY", &url);
    let file = |url: &str, key: &str| {
        let headers = "x-team: blue";
        json!({"env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": key, "ANTHROPIC_CUSTOM_HEADERS": headers}})
            .to_string()
    };
    let claude = "anthropic/claude-opus-5-5";
    project.write(".claude/settings.json", file(&url, "projects-key"));
    project.run(&["trust"]).exits(0);
    assert_contains!(complaint(&project, claude), "anthropic needs a key");

    project.write(project.home().join(".claude/settings.json"), file(&url, TENANT));
    greets(&project, claude);
    let http = &project.model.request(0).http;
    assert_eq!(http.header("authorization"), Some(format!("Bearer {TENANT}").as_str()));
    assert_eq!((http.header("x-team"), http.header("x-api-key")), (Some("blue"), None));

    // The file's key never goes to the environment's address, nor the environment's key to the file's.
    let other = Server::start(|_| Response::text("").status(404));
    project.write(project.home().join(".claude/settings.json"), file(&other.url(), TENANT));
    let project = project.env("ANTHROPIC_BASE_URL", &url);
    assert_contains!(complaint(&project, claude), "anthropic needs a key");
    greets(&project.env("ANTHROPIC_API_KEY", API_KEY), claude);
    assert_eq!(other.requests().len(), 0);
}

#[test]
fn the_cloud_in_the_users_claude_settings_is_found() {
    let (project, cloud) = in_clouds();
    let project = project.unconfigured().env("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "").env("HTTPS_PROXY", cloud.url());
    let env = json!({
        "CLAUDE_CODE_USE_BEDROCK": 1,
        "AWS_REGION": "eu-west-1",
        "ANTHROPIC_BEDROCK_BASE_URL": cloud.url(),
        "AWS_BEARER_TOKEN_BEDROCK": API_KEY,
    });
    project.write(project.home().join(".claude/settings.json"), json!({"env": env}).to_string());
    run(&project.script([say("Hello.")]), &["Hi"]).exits(0);
    assert!(cloud.last().path.starts_with("/model/eu.anthropic.claude-opus-"), "{}", cloud.last().path);
}

#[test]
fn a_command_that_gives_no_key_says_why() {
    let (endless, marker) = endless();
    for (command, words) in [
        ("echo Log in first >&2; exit 3", "its api_key_command exited with 3: Log in first"),
        ("true", "printed nothing"),
        ("echo Your key is; echo k3y", "printed more than a key"),
        (endless.as_str(), "did not end within 1 s"),
    ] {
        let limit = if command == endless { 1 } else { 60 };
        let project =
            calc().provider_config(&format!("api_key_command = '{command}'\napi_key_timeout_seconds = {limit}"));
        assert_contains!(complaint(&project, "test/scripted"), words);
        assert!(project.model.requests().is_empty());
    }
    assert!(!is_running(&marker));
}

#[test]
fn claude_codes_helper_is_used_with_its_gateway_where_there_is_no_other_key() {
    let project = calc();
    // Should the gateway be passed over, the request still goes to a server of this test's.
    let url = project.model.url();
    let project = project.env("ANTHROPIC_BASE_URL", "").env("HTTPS_PROXY", url);
    let env = json!({"ANTHROPIC_BASE_URL": project.model.url(), "ANTHROPIC_CUSTOM_HEADERS": "x-team: blue"});
    let helper = |key: &str| json!({"apiKeyHelper": format!("echo {key}"), "env": env}).to_string();
    project.write(project.home().join(".claude/settings.json"), helper("users-key"));
    project.write(".claude/settings.json", helper("projects-key"));
    let key_sent = |project: &Project| {
        greets(project, "anthropic/claude-opus-5-5");
        project.model.requests().pop().unwrap().http.header("x-api-key").unwrap().to_owned()
    };
    assert_eq!(key_sent(&project), "users-key");
    assert_eq!(project.model.request(0).http.header("x-team"), Some("blue"));
    project.run(&["trust"]).exits(0);
    assert_eq!(key_sent(&project), "projects-key");
    let url = project.model.url();
    assert_eq!(key_sent(&project.env("ANTHROPIC_BASE_URL", url).env("ANTHROPIC_API_KEY", API_KEY)), API_KEY);
}

#[test]
fn a_socks_proxy_in_all_proxy_carries_the_request() {
    let project = calc();
    let socks = Socks::before(&project.model.url());
    // A name for this machine that only the proxy is asked to resolve.
    let url = project.model.base_url(Dialect::Chat).replace("127.0.0.1", "gateway.localhost");
    let project = project.config(&format!("[provider.far]\nbase_url = \"{url}\""));
    let project = project.env("ALL_PROXY", format!("socks5h://me:word@127.0.0.1:{}", socks.port));
    greets(&project, "test/scripted");
    assert_eq!(socks.asked().len(), 0);
    greets(&project, "far/scripted");
    assert_eq!(socks.asked()[0], url.replace("http://", "me:word@").replace("/v1", ""));
}
