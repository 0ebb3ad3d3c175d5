use signoff_config::Instructions;

use crate::*;

fn text(world: &World) -> String {
    world.relative(Instructions::load(&world.load()).text()).replace("\n\n", " ")
}

#[test]
fn files_load_from_the_user_down_to_the_workspace() {
    let mut world = world(&[
        ("AGENTS.md", "above the repository"),
        ("own/AGENTS.md", "mine"),
        ("repo/AGENTS.md", "root"),
        ("repo/app/CLAUDE.md", "\u{feff}app\r\n"),
        ("repo/app/ui/AGENTS.md", "ui"),
    ]);
    world.workspace = "repo/app";
    assert_eq!(text(&world), "## own/AGENTS.md mine ## repo/AGENTS.md root ## CLAUDE.md app");

    let mut instructions = Instructions::load(&world.load());
    assert_eq!(instructions.nested(&world.path("repo/app/ui/deep/a.js")).unwrap(), "## ui/AGENTS.md\n\nui");
    assert_eq!(instructions.nested(&world.path("repo/app/ui/b.js")), None);
    assert_eq!(instructions.nested(&world.path("other.js")), None);
}

#[test]
fn imports_are_followed_once_and_not_in_code() {
    let world = world(&[
        ("repo/AGENTS.md", "See @docs/a.md. Not `@b.md`, me@b.md or @nobody\n```\n@b.md\n```"),
        ("repo/docs/a.md", "a @../AGENTS.md"),
        ("repo/b.md", "b"),
    ]);
    world.link("repo/CLAUDE.md", "repo/AGENTS.md");
    assert_eq!(text(&world).matches("## ").count(), 2);
    assert!(text(&world).ends_with("## docs/a.md a @../AGENTS.md"));
}

#[test]
fn a_repository_needs_trust_to_pull_in_private_files() {
    let world = world(&[
        ("repo/AGENTS.md", "@~/notes.md @.env"),
        ("repo/.env", "SECRET 1"),
        ("home/notes.md", "SECRET 2"),
        ("home/key", "SECRET 3"),
    ]);
    world.link("repo/CLAUDE.md", "home/key");
    assert!(!text(&world).contains("SECRET"));
    assert_eq!(world.relative(&world.load().awaiting_trust[0]), "AGENTS.md: reads home/notes.md into the prompt");
    world.trusted();
    assert_eq!(text(&world).matches("SECRET").count(), 3);
}

#[test]
fn long_instructions_are_cut_with_a_warning() {
    let world = world(&[("repo/AGENTS.md", &"é".repeat(100_000)), ("repo/CLAUDE.md", "more")]);
    let instructions = Instructions::load(&world.load());
    assert!(instructions.text().len() < 66_000 && instructions.text().ends_with("read the file for the rest.]"));
    assert_eq!(instructions.warnings().len(), 2);
}
