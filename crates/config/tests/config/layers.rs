use std::time::Duration;

use signoff_config::{Dialect, Handler, HookEvent};
use signoff_protocol::{McpServer, Mode};

use crate::*;

#[test]
fn each_layer_beats_the_one_before() {
    let mut world = world(&[]);
    world.overrides.trust = true;
    let check = |world: &World, model: &str, source: &str| {
        let settings = world.load();
        assert_eq!(settings.model.as_deref(), Some(model));
        let in_force: Vec<_> = settings.in_force.iter().map(|setting| world.relative(&setting.source)).collect();
        assert_eq!(in_force, [source]);
    };
    for (file, model) in [(USER, "a/user"), (PROJECT, "a/project"), (LOCAL, "a/local")] {
        world.write(file, format!("model = '{model}'"));
        check(&world, model, file);
    }
    world.env.push(("SIGNOFF_MODEL", "a/env"));
    check(&world, "a/env", "SIGNOFF_MODEL");
    world.overrides.assignments.push("model=a/assigned".into());
    check(&world, "a/assigned", "-c model");
    world.overrides.model = Some("a/flag".into());
    check(&world, "a/flag", "--model");
}

#[test]
fn rules_and_sandbox_holes_add_up() {
    let mut world = world(&[
        (USER, "sandbox_ports = [5432]\n[permissions]\nallow = ['Bash(ls *)']"),
        (PROJECT, "sandbox_ports = [6379, 5432]\n\n[permissions]\ndeny = [\n  \"Read(/secrets)\",\n]"),
        ("home/.claude/settings.json", r#"{"theme": "dark", "permissions": {"ask": ["Bash(rm *)"]}}"#),
    ]);
    world.overrides.deny.push("WebFetch".into());
    let settings = world.trusted();
    assert_eq!(rules(&settings), ["ask Bash(rm *)", "allow Bash(ls *)", "deny Read(/secrets)", "deny WebFetch"]);
    assert_eq!(world.relative(settings.rules[2].origin.to_string()), format!("{PROJECT}:5"));
    assert_eq!(settings.rules[2].anchor, settings.workspace);
    assert_eq!(settings.sandbox_ports, [5432, 6379]);
}

#[test]
fn a_bad_setting_is_one_line_with_its_place_and_fix() {
    #[track_caller]
    fn check(file: &str, text: &str, expected: &str) {
        let world = world(&[(file, text)]);
        assert_eq!(world.relative(world.try_load().unwrap_err()), format!("{file}:{expected}"));
    }
    check(USER, "\nmodle = 'a/b'", "2: unknown setting `modle`; did you mean `model` or `mode`?");
    check(USER, "mode = 'accept_edits'", "1: `mode` cannot be `accept_edits`; did you mean `accept-edits`?");
    check(USER, "strategy = 'x'", "1: `strategy` cannot be `x`; use one of auto, tools, direct");
    check(USER, "num_ctx = 'big'", "1: `num_ctx` must be a whole number above 0, not string \"big\"");
    check(USER, "sandbox_ports = [70000]", "1: `sandbox_ports[0]` must be a port from 1 to 65535, not integer `70000`");
    check(USER, "max_cost = nan", "1: `max_cost`: must be a number that is not negative");
    check(
        USER,
        "[permissions]\nallow = 'Bash'",
        "2: `permissions.allow` must be a list in [brackets], not string \"Bash\"",
    );
    check(
        USER,
        "[provider.x]\napi_key = 'sk-1'",
        "2: unknown setting `provider.x.api_key`; did you mean `api_key_env`?",
    );
    check(
        USER,
        "[provider.x]\nbase_url = 'localhost:80'",
        "2: `provider.x.base_url`: must be a URL that starts with http:// or https://",
    );
    check(
        PROJECT,
        "[[hooks.Stop]]\ncommand = 'a'\n[[hooks.Stop]]\ntype = 'http'",
        "3: `hooks.Stop`: this type of hook needs `url`",
    );
    check(PROJECT, "[mcp_servers.db]\nargs = []", "1: `mcp_servers.db`: give either `command` or `url`");
    check("repo/.claude/settings.json", "{\n\"mcpServers\": {},\n}", "3: not valid JSON: trailing comma");
    check(
        "repo/.claude/settings.json",
        "{\"permissions\":\n{\"deny\": 1}}",
        "2: `permissions.deny` must be a list in [brackets], not integer `1`",
    );
    check(USER, &"#".repeat(2 << 20), " is larger than the limit of 1 MiB; shorten it");
}

#[test]
fn bad_flags_and_variables_are_named() {
    let mut world = world(&[]);
    world.overrides.assignments = vec!["sandbx=off".into()];
    assert_eq!(
        world.try_load().unwrap_err().to_string(),
        "-c sandbx: unknown setting `sandbx`; did you mean `sandbox`?"
    );
    world.env.push(("MAX_ARCHITECT_TOOL_TURNS", "many"));
    assert!(world.try_load().unwrap_err().to_string().starts_with("MAX_ARCHITECT_TOOL_TURNS: `max_architect"));
}

#[test]
fn files_load_however_they_were_saved() {
    let text = "\r\n\r\nmode = \"ask\"\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into(), format!("\u{feff}{text}").into_bytes(), utf16] {
        let world = world(&[]);
        world.write(USER, bytes);
        assert_eq!(world.load().mode, Mode::Ask);
    }
}

#[test]
fn bytes_that_are_not_utf_8_matter_only_in_a_value() {
    let world = world(&[]);
    world.write(LOCAL, b"# caf\xe9\nstrategy = 'tools'");
    assert!(world.load().add_allow_rules(&["Bash".into()]).unwrap_err().to_string().ends_with("save it as UTF-8"));
    world.write(LOCAL, b"\npermissions.deny = ['Read(caf\xe9)']");
    assert_eq!(world.relative(world.try_load().unwrap_err()), format!("{LOCAL}:2: is not UTF-8; save it as UTF-8"));
}

#[test]
fn providers_merge_with_the_built_in_ones() {
    let mut world = world(&[(
        USER,
        "num_ctx = 4096\n[provider.work]\nbase_url = 'http://me:pw@127.0.0.1:9/v1/'\napi_key_env = 'WORK_KEY'\n\
         [provider.ollama]\nnum_ctx = 65536",
    )]);
    world.env = vec![("WORK_KEY", "s3cret\n"), ("ANTHROPIC_API_KEY", ""), ("ANTHROPIC_AUTH_TOKEN", "token")];
    world.overrides.assignments = vec!["provider.work.dialect=responses".into()];
    let settings = world.load();

    let work = &settings.providers[0];
    assert_eq!((work.dialect, work.num_ctx), (Dialect::Responses, Some(4096)));
    assert_eq!(work.base_url, "http://me:pw@127.0.0.1:9/v1");
    assert_eq!(work.api_key.as_ref().unwrap().expose(), "s3cret");
    assert_eq!(settings.provider("anthropic").unwrap().api_key.as_ref().unwrap().expose(), "token");
    let ollama = settings.provider("ollama").unwrap();
    assert_eq!((ollama.num_ctx, ollama.base_url_set, ollama.needs_key), (Some(65536), false, false));
    assert!(["WORK_KEY", "GH_TOKEN"].iter().all(|name| settings.secret_variables.contains(&name.to_string())));
    assert!(!format!("{settings:?}").contains("s3cret"));
    assert!(!format!("{:?}", settings.in_force).contains(":pw@"));
}

#[test]
fn ollama_host_may_be_partial() {
    for (host, url) in [
        ("box", "http://box:11434"),
        (":9", "http://127.0.0.1:9"),
        ("[::1]", "http://[::1]:11434"),
        ("127.0.0.1:9/llm/", "http://127.0.0.1:9/llm"),
        ("https://box", "https://box"),
    ] {
        let mut world = world(&[]);
        world.env.push(("OLLAMA_HOST", host));
        assert_eq!(world.load().provider("ollama").unwrap().base_url, url);
    }
}

#[test]
fn shared_files_are_read_as_they_are() {
    let claude = r#"{"statusLine": {"type": "command", "command": "date", "padding": 1}, "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "x", "timeout": 1.5, "once": true}]}],
        "TeammateIdle": [{"hooks": [{"type": "command", "command": "y"}]}]}}"#;
    let mcp = r#"{"mcpServers": {
        "my.docs": {"type": "http", "url": "${BASE:-http://127.0.0.1:9}/mcp", "headers": {"A": "${KEY}"}, "timeout": 500},
        "old": {"type": "sse", "url": "http://127.0.0.1:9"},
        "unset": {"command": "${MISSING}"}}}"#;
    let mut world = world(&[("repo/.claude/settings.json", claude), ("repo/.mcp.json", mcp)]);
    world.env.push(("KEY", "${BASE}"));
    let settings = world.trusted();

    let [hook] = &settings.hooks[..] else { panic!("{:?}", settings.hooks) };
    assert_eq!((hook.event, hook.matcher.as_deref()), (HookEvent::PreToolUse, Some("Bash")));
    assert_eq!(hook.handler, Handler::Command { command: "x".into(), args: None });
    assert_eq!(
        (hook.timeout, hook.from_claude, hook.blocks_on_failure),
        (Some(Duration::from_millis(1500)), true, false)
    );
    assert_eq!(settings.status_line.as_ref().unwrap().command, "date");
    assert_eq!(settings.mcp_servers.keys().collect::<Vec<_>>(), ["my_docs"]);
    let headers = [("A".into(), "${BASE}".into())].into();
    assert_eq!(
        settings.mcp_servers["my_docs"].server,
        McpServer::Http { url: "http://127.0.0.1:9/mcp".into(), headers }
    );
    assert_eq!(
        world.relative(settings.warnings.join("\n")),
        "repo/.mcp.json:3: skipped the MCP server old: the transport `sse` is not supported; use `stdio` or `http`\n\
         repo/.claude/settings.json:3: skipped a TeammateIdle hook: Signoff has no such event\n\
         repo/.mcp.json: skipped the MCP server unset: set the variable MISSING"
    );
}

#[test]
fn a_subfolder_keeps_the_repositorys_deny_rules() {
    let mut world = world(&[(PROJECT, "[permissions]\ndeny = ['Read(*.pem)']\nallow = ['Bash']"), ("repo/sub/a", "")]);
    world.workspace = "repo/sub";
    assert_eq!(rules(&world.trusted()), ["deny Read(*.pem)"]);
}

#[test]
fn in_the_home_folder_the_users_files_count_once() {
    let mut world = world(&[("home/.claude/settings.json", r#"{"permissions": {"allow": ["Bash"]}}"#)]);
    world.workspace = "home";
    let settings = world.load();
    assert_eq!((rules(&settings), settings.awaiting_trust), (vec!["allow Bash".to_owned()], vec![]));
}
