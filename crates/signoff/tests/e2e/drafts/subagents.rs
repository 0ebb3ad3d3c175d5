//! Subagents that may edit.

use super::*;

fn with_fixer(project: Project) -> Project {
    project.file(
        ".claude/agents/fixer.md",
        "---\nname: fixer\ndescription: Fixes\ntools: Read, Edit, Write, Bash\n---\nYou fix.\n",
    )
}

fn delegate() -> Step {
    call("explore", json!({"task": "Fix total", "agent": "fixer"}))
}

#[test]
fn it_works_in_a_draft_of_its_own_which_is_merged_when_it_ends() {
    for (tier, mode) in tiers().flat_map(|tier| [(tier, "accept-edits"), (tier, "draft")]) {
        let barrier = Barrier::new();
        let script = [
            write("a.md", "a\n"),
            delegate(),
            shell("cp a.md b.md"),
            read("calc.py"),
            fix_calc(),
            say("Fixed.").wait_for(&barrier),
        ];
        let project =
            with_fixer(in_tier(calc(), tier)).script(script.into_iter().chain([read("calc.py"), say("Done.")]));
        let running = project.spawn(&["run", "--json", "--mode", mode, "--approve", "--check", CHECK, "Go"]);
        barrier.wait_until_reached();
        assert_eq!(project.read("calc.py"), BROKEN);
        barrier.release();
        let run = running.finish().exits(0);
        assert_contains!(outputs(&run).last().unwrap(), "range(n + 1)");
        assert_eq!((project.read("calc.py").as_str(), project.read("b.md").as_str()), (FIXED, "a\n"), "{tier} {mode}");
        assert_eq!(run.event("receipt")["proof"]["verdict"], "proven");
    }
}

#[test]
fn its_parents_plan_binds_it() {
    let work =
        [write("by_tool.txt", "x"), shell("echo x > by_command.txt"), read("calc.py"), fix_calc(), say("Fixed.")];
    let script = [read("calc.py"), propose(calc_plan()), delegate()].into_iter().chain(work).chain([say("Done.")]);
    let project = with_fixer(calc()).git().script(script);
    run(&project, &["--approve", "Fix total"]).exits(3);
    assert_eq!(project.sh("git status --porcelain"), " M calc.py\n");
}

#[test]
fn it_only_reads_where_its_parent_does() {
    let project = with_fixer(calc()).script([delegate(), write("a.txt", "x"), say("I cannot."), say("Done.")]);
    run_in(&project, "plan", 0);
    assert_eq!((project.model.request(1).tools(), project.exists("a.txt")), (vec!["read_file".to_owned()], false));
}

#[test]
fn work_that_conflicts_with_a_save_is_kept_as_a_draft() {
    let barrier = Barrier::new();
    let script = [delegate(), read("calc.py"), fix_calc(), say("Fixed.").wait_for(&barrier), say("Done.")];
    let project = with_fixer(calc()).script(script);
    let running = project.spawn(&["run", "--mode", "accept-edits", "Go"]);
    barrier.wait_until_reached();
    project.write("calc.py", WRONG);
    barrier.release();
    assert_contains!(running.finish().exits(0).stderr, "kept as the draft");
    assert_eq!((project.read("calc.py").as_str(), listed(&project).len()), (WRONG, 1));
}
