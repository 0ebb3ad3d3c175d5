use std::os::unix::fs::PermissionsExt;

use signoff_config::{Scope, save_api_key, save_model};
use signoff_protocol::{McpServer, Mode};

use crate::*;

#[test]
fn a_new_rule_leaves_the_file_as_it_was_written() {
    #[track_caller]
    fn check(before: &str, after: &str) {
        let world = world(&[(LOCAL, before)]);
        for _ in 0..2 {
            world.load().add_allow_rules(&["Bash(ls)".into()]).unwrap();
            assert_eq!(world.read(LOCAL), after);
        }
    }
    check("", "[permissions]\nallow = [\n    \"Bash(ls)\",\n]\n");
    check(
        "# Mine.\n[permissions]\nallow = ['A'] # Why.\n",
        "# Mine.\n[permissions]\nallow = ['A', \"Bash(ls)\"] # Why.\n",
    );
    for comma in ["", ","] {
        check(
            &format!("[permissions]\r\nallow = [\r\n    'A'{comma} # Why.\r\n]\r\n"),
            "[permissions]\r\nallow = [\r\n    'A', # Why.\r\n    \"Bash(ls)\",\r\n]\r\n",
        );
    }
}

#[test]
fn what_is_added_is_trusted_and_nothing_else_changes() {
    let world = world(&[(PROJECT, "mode = 'ask'")]);
    let settings = world.trusted();
    world.write(LOCAL, "sandbox_ports = [22]\n[permissions]\nallow = ['Host(*)']");
    settings.add_allow_rules(&["Bash(ls)".into()]).unwrap();
    settings.add_sandbox_port(5432).unwrap();
    settings.add_sandbox_env_file(".env").unwrap();

    let settings = world.load();
    assert_eq!((settings.mode, rules(&settings)), (Mode::Ask, vec!["allow Bash(ls)".to_owned()]));
    assert_eq!((settings.sandbox_ports, settings.sandbox_env_files), (vec![5432], vec![world.path("repo/.env")]));
    assert_eq!(world.read("repo/.signoff/.gitignore"), "/.gitignore\n/config.local.toml\n");
}

#[test]
fn a_repositorys_link_is_not_written_through() {
    let world = world(&[(USER, "mode = 'ask'")]);
    world.link(LOCAL, USER);
    assert!(world.load().add_allow_rules(&["Bash".into()]).unwrap_err().to_string().contains("is a link"));
    assert_eq!(world.read(USER), "mode = 'ask'");
}

#[test]
fn a_saved_model_and_key_are_used_next_time() {
    let world = world(&[("dotfiles/signoff.toml", "model = 'a/b' # Mine.\n\n[provider.ollama]\nnum_ctx = 9\n")]);
    world.link(USER, "dotfiles/signoff.toml");
    save_model(&world.dirs(), "openai/x").unwrap();
    save_api_key(&world.dirs(), "openai", " key\n").unwrap();

    assert_eq!(world.read("dotfiles/signoff.toml"), "model = \"openai/x\" # Mine.\n\n[provider.ollama]\nnum_ctx = 9\n");
    assert_eq!(world.load().provider("openai").unwrap().api_key.as_ref().unwrap().expose(), "key");
    assert_eq!(fs::metadata(world.path("own/tokens/providers.json")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn servers_are_added_and_removed() {
    let server =
        McpServer::Stdio { command: "db".into(), args: vec!["a b".into()], env: [("K".into(), "v".into())].into() };
    for scope in [Scope::User, Scope::Project, Scope::Local] {
        let world = world(&[]);
        world.load().add_mcp_server(scope, "db", &server).unwrap();
        assert_eq!(world.load().mcp_servers["db"].server, server);
        assert!(world.load().add_mcp_server(scope, "db", &server).is_err());
        assert!(world.load().add_mcp_server(scope, "a__b", &server).is_err());
        world.load().remove_mcp_server("db").unwrap();
        assert!(world.load().mcp_servers.is_empty() && world.load().remove_mcp_server("db").is_err());
    }
    let world = world(&[("repo/.mcp.json", r#"{"mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}}}"#)]);
    world.load().remove_mcp_server("a").unwrap();
    assert_eq!(world.trusted().mcp_servers.keys().collect::<Vec<_>>(), ["b"]);
}
