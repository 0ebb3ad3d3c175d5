//! `--attempts`.

use super::*;

const GAMED: &str = "def total(n):\n    if n == 3:\n        return 6\n    return sum(range(n))\n";

/// Each attempt writes its own text to `calc.py`, and only talks after that.
fn attempting(project: Project, texts: &[&str]) -> Project {
    let texts: Vec<String> = texts.iter().map(|text| text.to_string()).collect();
    project.model.otherwise(compute(move |request| {
        let number = (2..=texts.len())
            .find(|number| request.text().contains(&format!("This is attempt {number} ")))
            .unwrap_or(1);
        let has_written =
            request.messages().iter().any(|it| matches!(it, Message::Call { tool, .. } if tool == "run_shell"));
        if has_written {
            say(format!("Try {number}."))
        } else {
            shell(&format!("cat calc.py; printf '{}' > calc.py", texts[number - 1]))
        }
    }));
    project
}

#[test]
fn attempts_start_clean_hear_of_earlier_ones_and_stop_at_the_first_that_is_proven() {
    for tier in tiers() {
        let project = attempting(in_tier(calc(), tier), &[WRONG, FIXED, WRONG]);
        let run = draft(&project, &["--attempts", "3", "--approve"]).exits(0);
        assert_eq!(all(&run, "attempt_finished", "status"), ["failed", "passed"]);
        assert!(outputs(&run).iter().all(|seen| seen.contains("sum(range(n))")), "{:?}", outputs(&run));
        let told =
            project.model.requests().iter().map(|it| it.text()).find(|it| it.contains("attempt 2 of 3")).unwrap();
        assert!(told.contains("range(n + 2)") && told.contains("total(3) is 10"), "{told}");
        assert_eq!(run.event("draft_proposed")["attempts"].as_array().unwrap().len(), 2);
        assert_eq!((project.read("calc.py").as_str(), listed(&project).len()), (FIXED, 0));
        assert_eq!(run.event("turn_finished")["usage"]["requests"], project.model.requests().len());
    }
}

#[test]
fn an_attempt_that_games_the_check_does_not_win_by_it() {
    let project = attempting(calc(), &["def total(n):\n    return 6\n", FIXED]);
    draft(&project, &["--attempts", "2", "--approve"]).exits(0);
    assert_eq!(project.read("calc.py"), FIXED);

    let project = attempting(calc(), &[GAMED, WRONG]);
    let card = draft(&project, &["--attempts", "2", "--approve"]).exits(4).event("draft_proposed");
    assert_eq!((&card["attempts"][0]["number"], &card["attempts"][1]["games_checks"]), (&json!(2), &json!(true)));

    let project = attempting(calc(), &[GAMED, GAMED]);
    draft(&project, &["--attempts", "2", "--approve"]).exits(3);
    assert_eq!(project.read("calc.py"), BROKEN);
}

#[test]
fn an_approved_plan_is_attempted_in_drafts_and_the_best_gets_its_receipt() {
    let project = attempting(calc().script([read("calc.py"), propose(calc_plan())]), &[WRONG, FIXED]);
    let run = run(&project, &["--approve", "--attempts", "2", "Fix total"]).exits(0);
    let receipt = run.event("receipt");
    assert_eq!((project.read("calc.py").as_str(), &receipt["files"][0]["planned"]), (FIXED, &json!(true)));
    assert_eq!((&receipt["checks"][0]["before"], &receipt["proof"]["verdict"]), (&json!(1), &json!("proven")));
}

#[test]
fn what_an_attempt_changes_outside_the_plan_is_held_to_the_plan() {
    let stray = shell("sed -i 's/range(n)/range(n + 1)/' calc.py; echo x > stray.txt");
    let project = crate::calc().script([read("calc.py"), propose(calc_plan()), stray, say("Done.")]);
    run(&project, &["--approve", "--attempts", "2", "Fix total"]).exits(3);
    assert_eq!((project.read("calc.py").as_str(), project.exists("stray.txt")), (FIXED, false));
}

#[test]
fn direct_attempts_ask_differently() {
    let small_plan = say(plan(&[("calc.py", "modify")], &[]).to_string());
    let project = calc().config("strategy = 'direct'").script([small_plan]);
    project
        .model
        .otherwise(compute(|request| say(if request.text().contains("Try number 2") { FIXED } else { WRONG })));
    run(&project, &["--approve", "--attempts", "3", "--check", CHECK, "Fix total"]).exits(0);
    assert_eq!(project.read("calc.py"), FIXED);
    assert_ne!(
        project.model.request(1).body()["temperature"],
        project.model.requests().last().unwrap().body()["temperature"]
    );
}

#[test]
fn all_attempts_together_keep_to_the_limit_on_cost() {
    let project = calc().provider_config("prices = { input = 1000000, output = 0 }");
    project.model.otherwise(compute(|request| {
        if request.results().is_empty() { shell("echo '# x' >> calc.py") } else { say("Done.") }.usage(1, 1)
    }));
    let run = draft(&project, &["--attempts", "5", "--max-cost", "7"]).exits(3);
    assert_eq!((project.model.requests().len(), run.events_of("attempt_started").len()), (7, 2));
}

#[test]
fn a_person_can_switch_to_another_attempt_and_give_it_feedback() {
    let project = attempting(calc(), &[WRONG, FIXED]);
    let server = project.serve(&["--mode", "draft", "--attempts", "2", "--check", CHECK]);
    let mut client = server.connect();
    client.say("Fix total");
    assert_eq!(answer(&mut client, json!({"choice": "switch", "attempt": 1}))["receipt"]["status"], "passed");
    project.model.push([shell("sed -i 's/+ 2/+ 1/' calc.py"), say("Mended.")]);
    assert_eq!(answer(&mut client, json!({"choice": "revise", "feedback": "One less"}))["receipt"]["status"], "failed");
    answer(&mut client, json!({"choice": "apply"}));
    assert_eq!(client.finish()["outcome"], "done");
    let last = project.model.requests().last().unwrap().text();
    assert!(last.contains("Try 1.") && !last.contains("Try 2."), "{last}");
    assert_eq!((project.read("calc.py").as_str(), listed(&project).len()), (FIXED, 0));
}
