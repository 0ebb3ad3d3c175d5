//! The direct strategy: a plan under a narrow schema, then each file as plain text.

use super::*;

fn small_plan(targets: &[(&str, &str)]) -> Step {
    say(plan(targets, &[]).to_string())
}

#[test]
fn a_model_without_tools_plans_writes_and_repairs() {
    let wrong = say(BROKEN.replace("(n))", "(n + 2))"));
    let project = calc().dialect(Dialect::Ollama).script([small_plan(&[("calc.py", "modify")]), wrong]);
    project.model.push([say(format!("Here it is:\n```python\n{FIXED}```\nEnjoy."))]);
    project.model.set_tool_support(false);
    let run = run(&project, &["--approve", "--check", CHECK, "total stops one short"]).exits(0);

    assert_eq!(project.read("calc.py"), FIXED);
    assert_eq!((run.event("receipt")["status"].haystack(), decisions(&run).len()), ("passed".into(), 2));
    let requests = project.model.requests();
    assert!(requests.iter().all(|request| request.tools().is_empty()));
    let paths = requests[0].schema().unwrap().pointer("/properties/target_files/items/properties/path/enum");
    assert_eq!(paths, Some(&json!(["calc.py"])));
    assert_contains!(requests[2].news(), "total(3) is 10");
}

#[test]
fn a_small_window_chooses_it_and_the_gate_still_decides() {
    let project = calc().provider_config("num_ctx = 8192").script([small_plan(&[("calc.py", "modify")]), say(FIXED)]);
    let run = run(&project, &["--approve", "--deny", "Edit(calc.py)", "Fix total"]).exits(0);
    assert_eq!((decisions(&run), project.read("calc.py")), (vec!["deny".to_owned()], BROKEN.to_owned()));
    assert_eq!(run.event("receipt")["status"], "unverified");
}

#[test]
fn it_creates_renames_and_deletes_as_a_plan_file_says() {
    let text = "---\ntitle: Move\ntarget_files:\n- {path: new.py, action: create}\n- {path: test_calc.py, action: delete}\n\
                - {path: \"*_new.sql\", action: create}\n\
                - {path: calc.py, action: rename, to: \"it's here/calc.py\"}\n---\nMove things about, as listed.\n";
    let project = calc().config("strategy = \"direct\"").file("../outside/plan.md", text).script([say("x = 1")]);
    assert_contains!(project.run(&["apply", "../outside/plan.md"]).exits(0).stderr, "*_new.sql was not created");
    assert_eq!(project.tree().into_keys().collect::<Vec<_>>(), ["it's here/calc.py", "new.py"]);
}

#[test]
fn in_discuss_it_only_talks() {
    let project = calc().config("strategy = \"direct\"").script([say("It sums.")]);
    assert_eq!(project.run(&["run", "--mode", "discuss", "What is @calc.py?"]).exits(0).stdout, "It sums.\n");
    assert!(project.model.request(0).tools().is_empty() && project.model.request(0).news().contains("sum(range"));
}
