//! Hooks against real shell scripts and a server on loopback.
#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use signoff_config::{Handler, Hook, HookEvent, Settings};
use signoff_hooks::{Hooks, Judge, Occasion, Outcome, ToolCall};
use signoff_protocol::Decision::{Allow, Ask, Deny};
use signoff_protocol::{Access, Effect, Mode, Place};
use signoff_testkit::{Response, Server};

/// Its model answers with the first line of the prompt, and its MCP tools with their input.
struct Echo;

#[async_trait]
impl Judge for Echo {
    fn matches(&self, rule: &str, _: &Path, _: ToolCall<'_>) -> bool {
        rule == "holds"
    }

    async fn prompt(&self, prompt: &str, _: Option<&str>) -> Result<String, String> {
        Ok(prompt.lines().next().unwrap().into())
    }

    async fn agent(&self, _: &str, _: Option<&str>) -> Result<String, String> {
        std::future::pending().await
    }

    async fn mcp_tool(&self, _: &str, _: &str, input: Value) -> Result<String, String> {
        Ok(input.to_string())
    }
}

fn own(event: HookEvent, handler: Handler) -> Hook {
    let (matcher, condition, anchor, timeout, origin, variables) = Default::default();
    Hook {
        event,
        matcher,
        condition,
        anchor,
        handler,
        timeout,
        is_async: false,
        from_claude: false,
        blocks_on_failure: true,
        origin,
        variables,
    }
}

fn script(event: HookEvent, command: &str) -> Hook {
    own(event, Handler::Command { command: command.into(), args: None })
}

fn before(command: &str) -> Hook {
    script(HookEvent::PreToolUse, command)
}

fn shared(hook: Hook) -> Hook {
    Hook { from_claude: true, blocks_on_failure: false, ..hook }
}

fn says(answer: Value) -> String {
    format!("echo '{answer}'")
}

fn open(hooks: &[Hook], workspace: &Path) -> Hooks {
    let env = [("TOKEN", "dummy"), ("OTHER", "private")].into_iter().collect();
    let dirs = signoff_config::Dirs::new(workspace, Path::new(env!("CARGO_TARGET_TMPDIR")));
    let settings = Settings { hooks: hooks.into(), workspace: workspace.into(), env, dirs, ..Settings::default() };
    Hooks::new(&settings, "s1", Path::new("/log"), settings.exported_variables().collect(), settings.secrets()).unwrap()
}

async fn run(hooks: &[Hook], occasion: Occasion<'_>) -> Outcome {
    open(hooks, Path::new("/")).run(occasion, Mode::Ask, &Echo).await
}

async fn on_shell(hooks: &[Hook]) -> Outcome {
    let effect = Effect::Shell { command: "ls".into(), access: Access::Sandbox, expose_ports: Vec::new() };
    let arguments = json!({"command": "ls", "timeout_seconds": 5});
    let call = ToolCall { id: "c1", tool: "run_shell", arguments: &arguments, effect: &effect };
    let is_request = hooks[0].event == HookEvent::PermissionRequest;
    run(hooks, if is_request { Occasion::PermissionRequest(call) } else { Occasion::PreToolUse(call) }).await
}

#[tokio::test]
async fn a_script_gets_the_common_names_and_fields() {
    let path = Path::new("/w/a.rs");
    let effect = Effect::Write {
        place: Place { named: path.into(), real: path.into() },
        change: signoff_protocol::Change::Modified,
    };
    let arguments = json!({"path": "a.rs", "content": "x"});
    let call = ToolCall { id: "c1", tool: "write_file", arguments: &arguments, effect: &effect };
    let hook = script(HookEvent::PostToolUse, r#"[ "$CLAUDE_PROJECT_DIR" = "$PWD" ] && cat >&2; exit 2"#);
    let outcome = run(&[hook], Occasion::PostToolUse { call, output: "Wrote" }).await;
    assert_eq!(
        serde_json::from_str::<Value>(&outcome.reason).unwrap(),
        json!({
            "session_id": "s1", "transcript_path": "/log", "cwd": "/", "hook_event_name": "PostToolUse",
            "permission_mode": "default", "signoff_mode": "ask", "tool_name": "Write", "tool_use_id": "c1",
            "tool_input": {"file_path": "/w/a.rs", "content": "x"}, "tool_response": {"output": "Wrote", "filePath": "/w/a.rs"},
        })
    );
}

#[tokio::test]
async fn exit_codes_and_answers_mean_what_the_hooks_file_says() {
    let specific =
        |word| says(json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": word}}));
    for (command, ours, theirs) in [
        ("true".into(), None, None),
        ("echo plain text".into(), None, None),
        ("exit 1".into(), Some(Deny), None),
        ("exit 2".into(), Some(Deny), Some(Deny)),
        ("no-such-program".into(), Some(Deny), None),
        ("echo '{broken'".into(), Some(Deny), None),
        (says(json!({"decision": "maybe"})), Some(Deny), None),
        (says(json!({"decision": null})), None, None),
        (says(json!({"decision": "approve"})), Some(Allow), Some(Allow)),
        (says(json!({"decision": "ask"})), Some(Ask), Some(Ask)),
        (says(json!({"decision": "block"})), Some(Deny), Some(Deny)),
        (says(json!({"decision": "allow", "permissionDecision": "deny"})), Some(Deny), Some(Deny)),
        (specific("allow"), Some(Allow), Some(Allow)),
        (specific("allow") + "; exit 2", Some(Deny), Some(Deny)),
        (specific("deny") + "; exit 1", Some(Deny), Some(Deny)),
    ] {
        assert_eq!(on_shell(&[before(&command)]).await.decision, ours, "{command}");
        assert_eq!(on_shell(&[shared(before(&command))]).await.decision, theirs, "{command}");
    }
}

#[tokio::test]
async fn a_timeout_denies_or_is_reported() {
    let agent = own(HookEvent::PreToolUse, Handler::Agent { prompt: "Look".into(), model: None });
    for hook in [before("sleep 600"), agent] {
        let hook = Hook { timeout: Some(Duration::from_millis(50)), ..hook };
        let (ours, theirs) = (on_shell(std::slice::from_ref(&hook)).await, on_shell(&[shared(hook)]).await);
        assert_eq!((ours.decision, theirs.decision), (Some(Deny), None));
        assert!(ours.reason.ends_with("timed out after 0.05 s") && theirs.messages == [ours.reason], "{theirs:?}");
    }
}

#[tokio::test]
async fn the_strictest_answer_wins_in_any_order_and_twins_run_once() {
    let (deny, allow) = (before("echo no >&2; exit 2"), before(&says(json!({"decision": "allow", "reason": "yes"}))));
    for hooks in [[deny.clone(), allow.clone(), deny.clone()], [allow.clone(), deny, allow]] {
        let outcome = on_shell(&hooks).await;
        assert_eq!((outcome.decision, outcome.reason.as_str()), (Some(Deny), "no"));
    }
    assert_eq!(on_shell(&[shared(before("exit 1")), before("exit 1")]).await.decision, Some(Deny));
}

#[tokio::test]
async fn matchers_and_conditions_choose_the_calls() {
    for (matcher, condition, runs) in [
        ("", None, true),
        ("*", None, true),
        ("Edit|Bash", None, true),
        ("Read, run_shell", None, true),
        ("^Ba", None, true),
        ("^(?!Read)", None, true),
        ("Bash", Some("holds"), true),
        ("Bas", None, false),
        ("^(?!Bash)", None, false),
        ("mcp__.*", None, false),
        ("Bash", Some("fails"), false),
    ] {
        let hook =
            Hook { matcher: Some(matcher.into()), condition: condition.map(Into::into), ..shared(before("exit 2")) };
        assert_eq!(on_shell(&[hook]).await.decision.is_some(), runs, "{matcher} {condition:?}");
    }
    let conditional = Hook { condition: Some("holds".into()), ..script(HookEvent::Stop, "exit 2") };
    assert_eq!(run(&[conditional], Occasion::Stop { active: false, last_message: "" }).await, Outcome::default());

    let faulty = Hook { matcher: Some("(".into()), origin: "config.toml".into(), ..before("true") };
    let settings = Settings { hooks: vec![faulty], ..Settings::default() };
    let error = Hooks::new(&settings, "", Path::new(""), Default::default(), Default::default()).err().unwrap();
    assert!(error.to_string().starts_with("config.toml: the matcher \"(\""), "{error}");
}

#[tokio::test]
async fn rewritten_input_comes_back_in_our_names() {
    let input = json!({"command": "ls -l", "timeout": 2500});
    let expected = Some(json!({"command": "ls -l", "timeout_seconds": 3}));
    let outcome = on_shell(&[before(&says(json!({"hookSpecificOutput": {"updatedInput": input}})))]).await;
    assert_eq!((outcome.decision, &outcome.updated_arguments), (None, &expected));

    let answer = says(json!({"hookSpecificOutput": {"decision": {"behavior": "allow", "updatedInput": input}}}));
    let outcome = on_shell(&[shared(script(HookEvent::PermissionRequest, &(answer + "; exit 2")))]).await;
    assert_eq!((outcome.decision, outcome.updated_arguments), (Some(Allow), expected));
}

#[tokio::test]
async fn each_event_takes_what_it_can_act_on() {
    let start = Occasion::SessionStart { source: "startup" };
    let outcome = run(
        &[script(HookEvent::SessionStart, "echo one"), script(HookEvent::SessionStart, "echo bad >&2; exit 2")],
        start,
    )
    .await;
    assert_eq!(outcome, Outcome { context: "one".into(), messages: vec!["bad".into()], ..Outcome::default() });

    let flood = run(
        &[script(HookEvent::UserPromptSubmit, "seq 99999")],
        Occasion::UserPromptSubmit { prompt: &"x".repeat(1 << 20) },
    )
    .await;
    assert!(flood.decision.is_none() && flood.context.len() <= 10_000 && flood.context.ends_with("99999"));

    let answer =
        says(json!({"continue": false, "stopReason": "enough", "systemMessage": "hello", "decision": "approve"}));
    let outcome = run(&[script(HookEvent::Stop, &answer)], Occasion::Stop { active: false, last_message: "" }).await;
    assert_eq!(outcome, Outcome { stop: Some("enough".into()), messages: vec!["hello".into()], ..Outcome::default() });
}

#[tokio::test]
async fn arguments_reach_a_program_without_a_shell() {
    let args = Some(vec!["%s %s".into(), "${CLAUDE_PROJECT_DIR}".into(), "$HOME; x".into()]);
    let hook = own(HookEvent::SessionStart, Handler::Command { command: "printf".into(), args });
    assert_eq!(run(&[hook], Occasion::SessionStart { source: "startup" }).await.context, "/ $HOME; x");
}

#[tokio::test]
async fn an_async_hook_holds_nothing_up_and_decides_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let hook =
        Hook { is_async: true, ..script(HookEvent::Stop, "until [ -e go ]; do sleep 0.01; done; touch done; exit 2") };
    let hooks = open(&[hook], folder.path());
    assert_eq!(
        hooks.run(Occasion::Stop { active: false, last_message: "" }, Mode::Ask, &Echo).await,
        Outcome::default()
    );
    std::fs::write(folder.path().join("go"), "").unwrap();
    let done = folder.path().join("done");
    tokio::task::spawn_blocking(move || signoff_testkit::wait_until("the hook", || done.exists())).await.unwrap();
}

#[tokio::test]
async fn an_http_hook_posts_the_input_with_allowed_variables_only() {
    let server = Server::start(|request| match request.path.as_str() {
        "/deny" => Response::json(json!({"decision": "deny", "reason": "no"})),
        _ => Response::text("").status(307).header("location", "/deny"),
    });
    let hook = |path| {
        let headers = [("authorization".into(), "$TOKEN-${OTHER}.".into())].into();
        own(
            HookEvent::PreToolUse,
            Handler::Http { url: format!("{}{path}", server.url()), headers, allowed_env_vars: vec!["TOKEN".into()] },
        )
    };
    assert_eq!(on_shell(&[hook("/deny")]).await.reason, "no");
    let moved = on_shell(&[hook("/secret-path")]).await;
    assert!(moved.reason.contains("307") && !moved.reason.contains("secret-path"), "{moved:?}");
    let requests = server.requests();
    assert_eq!((requests.len(), requests[0].header("authorization")), (2, Some("dummy-.")));
    assert_eq!(requests[0].json()["tool_input"], json!({"command": "ls", "timeout": 5000}));
}

#[tokio::test]
async fn a_model_can_object_but_not_permit() {
    let judged = async |answer: &str| {
        on_shell(&[own(HookEvent::PreToolUse, Handler::Prompt { prompt: answer.into(), model: None })]).await
    };
    assert_eq!(judged(r#"Fine {x}. {"ok": true}"#).await, Outcome::default());
    assert_eq!(judged(r#"It says {"ok": true}, but ```{"ok": false, "reason": "risky"}```"#).await.reason, "risky");
    assert!(judged("Hmm $ARGUMENTS").await.reason.contains(r#"no "ok": Hmm {"session_id""#));
}

#[tokio::test]
async fn an_mcp_tool_gets_fields_of_the_input() {
    let input = json!({"decision": "deny", "reason": "${tool_name} ${tool_input.command}${tool_input.none} $5"});
    let hook = own(HookEvent::PreToolUse, Handler::McpTool { server: "s".into(), tool: "t".into(), input });
    assert_eq!(on_shell(&[hook]).await.reason, "Bash ls $5");
}
