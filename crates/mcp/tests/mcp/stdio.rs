use std::path::Path;
use std::time::Duration;

use serde_json::json;
use signoff_testkit::{assert_contains, wait_until};

use crate::*;

fn program(command: &str, args: &[&str]) -> McpServer {
    let args = args.iter().map(|&arg| arg.into()).collect();
    McpServer::Stdio { command: command.into(), args, env: [("OWN".into(), "1".into())].into() }
}

fn server(era: &str) -> McpServer {
    program("python3", &["-c", include_str!("server.py"), era])
}

#[tokio::test(flavor = "multi_thread")]
async fn every_era_gives_tools_resources_prompts_and_changes() {
    for era in ["old", "brittle", "stateless"] {
        let (settings, _folder) = settings([("a", server(era))]);
        let mcp = start(&settings);
        assert_eq!(call(&mcp, "echo", json!({ "n": 1 })).await.unwrap().text, r#"echo {"n": 1}"#);
        assert_contains!(mcp.search("diary", |_| true).await, "Resource notes://today");
        assert_eq!(call(&mcp, "read_resource", json!({ "uri": "notes://today" })).await.unwrap().text, "rain");
        assert_eq!(mcp.commands()[0].name, "mcp__a__fix_issue");

        call(&mcp, "grow", json!({})).await.unwrap();
        wait_until("the new tool is known", || mcp.summaries()[0].tools.contains(&"createPullRequest".into()));
        assert!(mcp.search("pull requests", |_| true).await.starts_with("mcp__a__createPullRequest:"));
        mcp.shut_down().await;
        assert_eq!(mcp.summaries()[0].state, "closed");
    }
}

#[tokio::test]
async fn names_that_become_one_still_reach_their_own_tools() {
    let (settings, _folder) = settings([("a", server("old"))]);
    let mcp = start(&settings);
    for (name, reached) in [("files_read", "files_read {}"), ("files_read_", "files.read {}")] {
        assert_eq!(call(&mcp, name, json!({})).await.unwrap().text, reached);
    }
    assert_contains!(call(&mcp, "nope", json!({})).await.unwrap_err(), "has no tool `nope`");
}

#[tokio::test]
async fn a_prompts_arguments_are_taken_as_people_type_them() {
    let (settings, _folder) = settings([("a", server("old"))]);
    let mcp = start(&settings);
    for (typed, sent) in [
        ("#12", r##"{"id": "#12"}"##),
        ("12 don't rush it", r#"{"how": "don't rush it", "id": "12"}"#),
        ("how='a b' 'x y'", r#"{"how": "a b", "id": "x y"}"#),
    ] {
        assert_eq!(mcp.prompt("a", "fix_issue", typed).await.unwrap().text, sent);
    }
    let error = mcp.prompt("a", "fix_issue", "").await.unwrap_err().to_string();
    assert_eq!(error, "wrong arguments: `id` is missing; write /mcp__a__fix_issue <id> [how]");
}

#[tokio::test]
async fn only_images_that_providers_take_are_passed_on() {
    let (settings, _folder) = settings([("a", server("old"))]);
    let image = |label, data| json!({ "type": "image", "mimeType": label, "data": data });
    let content = [image("image/png", "/9j/AAAA"), image("image/svg+xml", "PHN2Zz4=")];
    let answer = call(&start(&settings), "echo", json!({ "content": content })).await.unwrap();
    assert_eq!((answer.images.len(), answer.images[0].media_type.as_str()), (1, "image/jpeg"));
    assert_eq!(answer.text, "[5 bytes of image/svg+xml, left out]");
}

#[tokio::test]
async fn a_server_that_dies_says_why_and_is_started_again() {
    let (settings, _folder) = settings([("a", server("old"))]);
    let mcp = start(&settings);
    let error = call(&mcp, "die", json!({})).await.unwrap_err();
    assert!(
        error.starts_with("the MCP server a ended with exit code 7:") && error.ends_with("out of cheese"),
        "{error}"
    );
    assert_eq!(call(&mcp, "echo", json!({})).await.unwrap().text, "echo {}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_that_takes_too_long_is_cancelled() {
    let (mut settings, folder) = settings([("a", server("old"))]);
    settings.mcp_servers.get_mut("a").unwrap().timeout = Some(Duration::from_millis(50));
    let mcp = start(&settings);
    assert_eq!(call(&mcp, "hang", json!({})).await.unwrap_err(), "the MCP server a did not answer within 0.05 s");
    wait_until("the server is told", || folder.path().join("cancelled").exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn silent_and_missing_servers_harm_no_other() {
    let (settings, _folder) =
        settings([("a", server("old")), ("missing", program("npx -y x", &[])), ("silent", program("sleep", &["600"]))]);
    let mcp = start(&settings);
    wait_until("one is down", || !mcp.problems().is_empty());
    let found = mcp.search("echo", |_| true).await;
    assert!(found.starts_with("mcp__a__echo:") && found.ends_with("Not searched: silent (connecting)"), "{found}");
    assert_contains!(
        found,
        "missing (cannot be started: there is no program `npx -y x`; its arguments belong in `args`)"
    );
    mcp.shut_down().await;
}

#[tokio::test]
async fn a_server_is_listed_whole_or_left_to_search() {
    let (settings, _folder) = settings([("a", server("old")), ("b", server("old"))]);
    let mcp = start(&settings);
    mcp.settle().await;
    let denied = mcp.tool("a", "die").await.unwrap();
    let offer = mcp.offer(1200, |tool| *tool != denied).await;
    assert_eq!(offer.guide, "- a: its tools are listed. \n- b: 8 tools, which mcp_search finds.\n");
    assert_eq!(offer.tools.len(), 7);
    assert_eq!(offer.tools[0].parameters, json!({ "type": "object", "properties": {} }));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_runs_in_the_workspace_without_keys_and_ends_with_its_session() {
    let (mut settings, _folder) = settings([("a", server("old"))]);
    settings.secret_variables = vec!["CARGO_MANIFEST_DIR".into()];
    let mcp = start(&settings);
    let seen: Value = serde_json::from_str(&call(&mcp, "env", json!({})).await.unwrap().text).unwrap();
    assert_eq!((&seen["cwd"], &seen["OWN"]), (&json!(settings.workspace), &json!("1")));
    assert!(seen.get("CARGO_MANIFEST_DIR").is_none());
    drop(mcp);
    wait_until("the server is gone", || !Path::new(&format!("/proc/{}", seen["pid"])).exists());
}
