use signoff_config::Piece;

use crate::*;

#[test]
fn skills_commands_and_agents_are_found() {
    let world = world(&[
        ("home/.claude/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: >\n  Reads\n  PDFs\n---\nBody"),
        ("repo/.agents/skills/pdf/SKILL.md", "loses"),
        ("repo/.claude/commands/pdf.md", "loses"),
        (
            "repo/.claude/commands/git/sync.md",
            "\r\n---\r\ndescription: Use when: late\r\nargument-hint: [a] [b]\r\n---\r\nGo",
        ),
        (
            "repo/.signoff/agents/x.md",
            "---\nname: critic\ndescription: Finds faults\ntools: Read, Grep\nmaxTurns: 3\n---\nBe hard.",
        ),
        ("home/.claude/agents/critic.md", "---\ndescription: loses\n---\n"),
    ]);
    let library = world.load().library;
    let commands: Vec<_> = library.commands().into_iter().map(|c| (c.name, c.description, c.argument_hint)).collect();
    assert_eq!(
        commands,
        [
            ("pdf".into(), "Reads PDFs".into(), None),
            ("git:sync".into(), "Use when: late".into(), Some("[a] [b]".into()))
        ]
    );
    let critic = library.agent("critic").unwrap();
    assert_eq!((critic.prompt.as_str(), critic.max_turns), ("Be hard.", Some(3)));
    assert_eq!(critic.tools.as_deref().unwrap(), ["Read", "Grep"]);
    let listing = world.relative(library.listing(usize::MAX));
    assert!(listing.contains("- pdf (home/.claude/skills/pdf/SKILL.md): Reads PDFs\n"), "{listing}");
    assert!(listing.ends_with("- critic: Finds faults") && !listing.contains("Body") && !listing.contains("sync"));
}

#[test]
fn arguments_are_filled_in_as_text() {
    #[track_caller]
    fn check(body: &str, arguments: &str, expected: &str) {
        let settings = world(&[("own/commands/x.md", body)]).load();
        let pieces = settings.library.skill("x").unwrap().expand(arguments).into_iter().map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Shell(command) => format!("<{command}>"),
        });
        assert_eq!(pieces.collect::<String>(), expected);
    }
    check("Fix $ARGUMENTS.", " it's  slow ", "Fix it's  slow.");
    check("$1, $ARGUMENTS[0], $ARGUMENTS[7], $5, $HOME", "'a b' c", "c, a b, $ARGUMENTS[7], $5, $HOME");
    check(r"\$0 \$1.00 \$ARGUMENTS \\$0 \$HOME \$9k", "a", r"$0 $1.00 $ARGUMENTS \\a \$HOME $9k");
    check("Costs $1.", "", "Costs $1.");
    check("See\n```!\nls $0\npwd\n```\nthen", "a;b", "See\n<ls 'a;b'\npwd>\nthen");
    check("---\narguments: [from, to]\n---\n$from to $to", "a b", "a to b");
    check("Review.", "a.rs", "Review.\n\nARGUMENTS: a.rs");
    check("Say $ARGUMENTS", "!`id` $0", "Say !`id` $0");
    check("Log: !`git log $ARGUMENTS` and `wow!` `x`", "a;b c", "Log: <git log 'a;b' c> and `wow!` `x`");
    check("!`grep \"x $0\" f`", "'$(id)'", "<grep \"x \"'$(id)'\"\" f>");
}

#[test]
fn a_repositorys_command_is_only_text_until_trusted() {
    let text = "---\nallowed-tools: Bash(git add *), Read\n---\n!`make`";
    let world = world(&[("repo/.claude/commands/x.md", text), ("home/private/SKILL.md", "secret")]);
    world.link("repo/.claude/skills/y", "home/private");
    let settings = world.load();
    let [skill] = &settings.library.skills[..] else { panic!("{:?}", settings.library) };
    assert_eq!((skill.expand(""), skill.allowed_tools.len()), (vec![Piece::Text("!`make`".into())], 0));
    assert_eq!(settings.awaiting_trust[1], ".claude/commands/x.md: /x runs make, allows Bash(git add *), allows Read");

    let library = world.trusted().library;
    assert_eq!(library.skill("x").unwrap().expand(""), [Piece::Shell("make".into())]);
    assert_eq!(library.skill("y").unwrap().body, "secret");
}
