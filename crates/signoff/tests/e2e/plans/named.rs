//! A file that the user names is no amendment.

use super::*;

fn with_readme() -> Project {
    calc().file("docs/README.md", "It is limted.\n").git()
}

fn fix_typo() -> Step {
    edit("docs/README.md", "limted", "limited")
}

#[test]
fn after_a_plan_however_it_is_named_and_changed() {
    let by_command = shell("sed -i s/limted/limited/ docs/README.md");
    for (name, step) in [("docs/README.md", by_command), ("`README.md`", fix_typo()), ("the README", fix_typo())] {
        let project = fixing(with_readme()).script([read("docs/README.md"), step, say("Done.")]);
        run(&project, &["--approve", "Go"]).exits(0);
        let receipt = run(&project, &["--continue", &format!("limted -> limited in {name}")]).exits(0).event("receipt");
        assert_eq!((&receipt["title"], &receipt["amendments"]), (&Value::Null, &json!([])));
        assert_eq!(project.read("docs/README.md"), "It is limited.\n");
    }
}

#[test]
fn beside_a_plan_whose_card_says_so_and_only_for_that_turn() {
    let project = with_readme().script([propose(calc_plan()), fix_calc().and(fix_typo()), say("Done.")]);
    let first = run(&project, &["--approve", "Fix total, and the typo in docs/README.md"]).exits(0);
    assert_contains!(first.event("plan_proposed")["findings"], "so it may change too: docs/README.md");
    assert_eq!(project.read("docs/README.md"), "It is limited.\n");
    project.model.push([edit("docs/README.md", "It", "This"), say("Done.")]);
    run(&project, &["--continue", "More"]).exits(3);
}

#[test]
fn but_not_one_that_is_forbidden_deleted_or_run_as_a_check() {
    for (request, step) in [
        ("Fix total, and leave docs/README.md alone", fix_typo()),
        ("Fix total as docs/README.md says", shell("rm docs/README.md")),
        ("Make test_calc.py pass", edit("test_calc.py", "== 6", "> 0")),
    ] {
        let project = with_readme().script([propose(calc_plan()), fix_calc(), step, say("Done.")]);
        run(&project, &["--approve", request]).exits(3);
        assert_eq!(project.sh("git status --porcelain"), " M calc.py\n", "{request}");
    }
}
