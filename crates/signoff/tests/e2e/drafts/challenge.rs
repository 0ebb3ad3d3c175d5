//! `--challenge`.

use super::*;

/// Right for the one input of the visible test.
const LUCKY: &str = "def total(n):\n    return n * 2\n";
const OWN_TEST: &str = "from calc import total\n\nassert total(4) == 10, f\"total(4) is {total(4)}\"\n";

fn challenging() -> [Step; 3] {
    [
        shell("cat calc.py \"$REAL/calc.py\""),
        write("test_challenge.py", OWN_TEST),
        say("Run: python3 -B test_challenge.py"),
    ]
}

fn codes(receipt: &Value) -> Vec<String> {
    receipt["proof"]["findings"].as_array().unwrap().iter().map(|finding| finding["code"].haystack()).collect()
}

#[test]
fn a_fresh_agent_that_never_sees_the_change_finds_it_wrong_and_fails_nothing() {
    for (tier, mode) in tiers().flat_map(|tier| [(tier, "accept-edits"), (tier, "draft")]) {
        let building = [read("calc.py"), write("calc.py", LUCKY), say("Doubled.")];
        let project =
            in_tier(calc(), tier).script(building.into_iter().chain(challenging()).chain([say("The test is wrong.")]));
        let real = project.root().to_owned();
        let project = project.env("REAL", real);
        let run =
            run(&project, &["--mode", mode, "--approve", "--challenge", "--check", CHECK, "total(n) sums 1 to n"])
                .exits(0);

        let seen = project.model.request(5).text();
        assert!(
            seen.contains("sums 1 to n")
                && seen.contains("range(n)")
                && !seen.contains("n * 2")
                && !seen.contains("Doubled"),
            "{seen}"
        );
        let receipt = run.event("receipt");
        assert_eq!(
            (&receipt["status"], &receipt["proof"]["verdict"]),
            (&json!("passed"), &json!("partial")),
            "{tier} {mode}"
        );
        assert_eq!(
            (codes(&receipt), &receipt["proof"]["findings"][0]["path"]),
            (vec!["challenge_failed".into()], &json!("test_challenge.py"))
        );
        assert_contains!(receipt["proof"]["findings"][0]["text"], "total(4) is 8");
        assert_contains!(project.model.request(6).news(), "assert total(4) == 10");
        assert_eq!((project.model.requests().len(), project.exists("test_challenge.py")), (7, false));
    }
}

#[test]
fn the_builder_hears_it_once_and_the_user_can_keep_the_tests() {
    let script = [read("calc.py"), propose(calc_plan()), write("calc.py", LUCKY), say("Done.")];
    let project =
        calc().script(script.into_iter().chain(challenging()).chain([write("calc.py", FIXED), say("Mended.")]));
    let server = project.serve(&["--challenge"]);
    let mut client = server.connect();
    client.say("total(n) sums 1 to n");
    client.approve();
    let receipt = client.until("receipt");
    assert_eq!(
        (&receipt["proof"]["verdict"], &receipt["challenge_tests"]),
        (&json!("proven"), &json!(["test_challenge.py"]))
    );
    client.finish();
    client.command(json!({"type": "keep_challenge_tests"})).unwrap();
    assert_eq!(
        (client.finish()["outcome"].haystack(), project.read("test_challenge.py").as_str()),
        ("done".to_owned(), OWN_TEST)
    );
}

#[test]
fn it_decides_between_attempts_and_its_tests_can_go_in_with_the_draft() {
    let attempt = |text: &str| [shell(&format!("printf '{text}' > calc.py")), say("Done.")];
    let script = challenging().into_iter().chain(attempt(LUCKY)).chain([say("It stays.")]).chain(attempt(FIXED));
    let project = calc().script(script);
    let run = draft(&project, &["--attempts", "2", "--challenge"]).exits(3);
    assert_eq!(all(&run, "attempt_finished", "challenge_failed"), ["true", "false"]);
    project.run(&["drafts", "apply", "--keep-tests"]).exits(0);
    assert_eq!((project.read("calc.py").as_str(), project.read("test_challenge.py").as_str()), (FIXED, OWN_TEST));
}

#[test]
fn a_challenger_that_fails_or_writes_nothing_is_said_to() {
    for (step, why) in [(say("I have no idea."), "wrote no test"), (http_error(400, "out of order"), "out of order")] {
        let project = calc().script(fixing().into_iter().chain([step]));
        let run = draft(&project, &["--approve", "--challenge"]).exits(0);
        assert_contains!(all(&run, "notice", "text").concat(), why);
    }
}
