//! `.claude/rules`.

use super::*;

#[test]
fn rules_without_paths_are_in_the_prompt_the_users_first() {
    let project = calc()
        .file("../home/.claude/rules/mine.md", "Be brief.")
        .file(".claude/rules/a/b/c/d/deep.md", on_windows("---\ndescription: hidden header\n---\nUse tabs.\n"))
        .file(".claude/rules/notes.txt", "Not a rule.")
        .script([say("Done.")]);
    project.sh("ln -s .. .claude/rules/a/loop");
    run_in(&project, "plan", 0);
    let system = project.model.request(0).system();
    assert!(system.find("Be brief.").unwrap() < system.find("Use tabs.").unwrap());
    assert_eq!(system.matches("Use tabs.").count(), 1);
    assert!(!system.contains("hidden header") && !system.contains("Not a rule."), "{system}");
}

#[test]
fn a_rule_with_paths_comes_once_with_the_first_file_that_it_is_about() {
    for header in [
        "paths:\n  - \"src/**/*.{ts,tsx}\"",
        "paths:\n  - **/*.tsx\n  - photos [2024/**",
        "paths: lib/*.ts, src/**/*.{ts,tsx}",
        "paths: [\"./src/ui/\"]",
        "paths: **/*.tsx",
    ] {
        for folder in [".claude", "../home/.claude"] {
            let project = calc()
                .file(format!("{folder}/rules/ui.md"), on_windows(&format!("---\n{header}\n---\nName props.\n")))
                .file(format!("{folder}/rules/top.md"), "---\npaths: '*.tsx'\n---\nOnly at the top.")
                .file("src/ui/a.tsx", "a")
                .file("src/ui/b.tsx", "b")
                .script([read("calc.py"), read("src/ui/a.tsx"), read("src/ui/b.tsx"), say("Done.")]);
            let told: Vec<_> =
                outputs(&run_in(&project, "plan", 0)).iter().map(|it| it.contains("Name props.")).collect();
            assert_eq!(told, [false, true, false], "{header} in {folder}");
            assert!(!project.model.request(0).system().contains("Name props."));
            assert!(!project.model.request(3).text().contains("Only at the top."));
        }
    }
}

#[test]
fn rules_that_are_linked_from_outside_wait_for_trust() {
    let project = calc().file("../outside/team.md", "Shared rule.").script([say("Done."), say("Done.")]);
    project.sh("mkdir -p .claude/rules && ln -s ../../../outside .claude/rules/shared");
    run_in(&project, "plan", 0);
    run(&project, &["--trust", "Go"]).exits(0);
    assert_eq!([0, 1].map(|index| project.model.request(index).system().contains("Shared rule.")), [false, true]);
}
