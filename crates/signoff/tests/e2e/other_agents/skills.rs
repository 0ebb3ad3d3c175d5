//! Skills as people write them.

use super::*;

#[test]
fn a_header_that_is_not_strict_yaml_loses_nothing() {
    for header in [
        "description: Use when: a PDF is late",
        "description: \"Use\" when: a PDF is late\nargument-hint: [a] [b]",
        "argument-hint: [a] [b]\ndescription: >-\n  Use when:\n  a PDF is late",
        "description: Use\n\twhen: a PDF\n\tis late",
        "description:\n  Use when: a PDF is late",
        "description: [beta] when: a PDF is late",
        "description: old\ndescription: 'It's for when: a PDF is late'",
        "description:Use when: a PDF is late",
    ] {
        let project = calc()
            .file(".claude/skills/pdf/SKILL.md", on_windows(&format!("---\nname: pdf\n{header}\n---\nBody\n")))
            .file(".claude/skills/ship/SKILL.md", format!("---\n{header}\ndisable-model-invocation: Yes\n---\nBody"))
            .script([say("Done.")]);
        run_in(&project, "plan", 0);
        let system = project.model.request(0).system();
        assert!(system.contains("when: a PDF is late") && !system.contains("- ship"), "{header}: {system}");
    }
}

#[test]
fn one_that_cannot_be_read_is_named() {
    let project = calc().file(".claude/skills/open/SKILL.md", "---\ndescription: Never closed\n# Body");
    project.sh("mkdir .claude/commands && ln -s nowhere .claude/commands/gone.md");
    let warnings = doctor(&project, &[], "warnings");
    assert_contains!(warnings, "open/SKILL.md: its header was taken for text");
    assert_contains!(warnings, "gone.md: cannot be read");
}

#[test]
fn only_the_arguments_that_were_given_are_filled_in() {
    let body = r"<$0 $1 \$0 ${CLAUDE_PROJECT_DIR} ${CLAUDE_SESSION_ID}>";
    let project = calc().file(".claude/commands/show.md", body).script([say("Done.")]);
    let id = run(&project, &["/show a"]).exits(0).event("session_started")["session_id"].haystack();
    assert_contains!(project.model.request(0).news(), format!("<a $1 $0 {} {id}>", project.root().display()));
}

#[test]
fn disallowed_tools_are_denied_for_the_skills_turn() {
    let skill = |rules: &str| format!("---\ndescription: Looks\ndisallowed-tools: {rules}\n---\nLook.");
    let project = calc()
        .file(".claude/skills/look/SKILL.md", skill("NotebookEdit, Bash(touch *)"))
        .file(".claude/skills/faulty/SKILL.md", skill("Bash(touch *"))
        .script([shell("touch made"), say("Done."), shell("touch later"), say("Done.")]);
    assert_contains!(outputs(&run(&project, &["--mode", "full", "/look"]).exits(0))[0], "deny rule");
    run(&project, &["--continue", "Go on"]).exits(0);
    assert!(!project.exists("made") && project.exists("later"));
    assert_contains!(run(&project, &["/faulty"]).event("error")["message"], "Bash(touch *");
}
