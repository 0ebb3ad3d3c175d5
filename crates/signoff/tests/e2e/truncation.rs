//! The output limit never looks like anything else, ends a run, or leaves half a file.

use super::*;

fn brief(path: &str) -> Step {
    call("write_file", json!({"path": path, "content_brief": "A long table"}))
}

#[test]
fn limits_reach_each_dialect_under_its_own_name() {
    let names = ["/max_tokens", "/max_output_tokens", "/max_tokens", "/options/num_predict"];
    for (dialect, name) in Dialect::ALL.into_iter().zip(names) {
        let project =
            calc().dialect(dialect).provider_config("max_output_tokens = 777\nnum_ctx = 55555").script([say("Hi.")]);
        assert_eq!(run_in(&project, "plan", 0).event("session_started")["context_window"], 55555);
        let request = project.model.request(0);
        assert_eq!(request.body().pointer(name), Some(&json!(777)), "{}", request.body());
        if dialect == Dialect::Ollama {
            assert_eq!(
                (&request.body()["options"]["num_ctx"], &request.body()["truncate"]),
                (&json!(55555), &json!(false))
            );
        }
    }
}

#[test]
fn a_cut_plan_and_a_cut_write_are_named_never_run_and_recovered_from() {
    for dialect in Dialect::ALL {
        let long = format!("# OVERSIZED {API_KEY}\n{}", "x = 1\n".repeat(3000));
        let script = [propose(calc_plan()).truncated(), propose(calc_plan()), write("calc.py", &long).truncated()];
        let project = calc().dialect(dialect).script(script).script([brief("calc.py"), say(FIXED), say("Done.")]);
        let run = run(&project, &["--approve", "Go"]).exits(0);

        let errors = of_type(&project.log(), "error");
        assert!(
            errors.len() == 2 && errors.iter().all(|error| error["code"] == "truncated" && error["recovered"] == true)
        );
        let kept = errors[1]["response_text"].haystack();
        assert!(kept.chars().count() <= 4096 && !kept.contains(API_KEY));
        // Ollama keeps a cut call to itself.
        assert!(dialect == Dialect::Ollama || kept.contains("OVERSIZED"), "{kept}");
        assert_contains!(project.model.request(1).news(), "shorter plan");
        assert_contains!(project.model.request(3).news(), "content_brief");
        assert_lacks!(project.model.request(3).text(), "OVERSIZED");
        assert_eq!(all(&run, "tool_proposed", "tool"), ["propose_plan", "write_file"]);
        assert_eq!(project.read("calc.py"), FIXED);
    }
}

#[test]
fn cut_calls_are_retried_a_bounded_number_of_times() {
    let project = calc();
    project.model.otherwise(write("calc.py", FIXED).truncated());
    let error = run_in(&project, "full", 1).event("error");
    assert_eq!(
        (&error["code"], &error["recovered"], project.model.requests().len()),
        (&json!("truncated"), &json!(false), 4)
    );
}

#[test]
fn cut_prose_is_continued_into_one_answer() {
    let project = calc().script([say("First half|lost words.").truncated(), say(" second half.")]);
    assert_eq!(project.run(&["run", "Go"]).exits(0).stdout, "First half| second half.\n");
    project.model.assert_history_only_grew();
}

#[test]
fn a_3000_line_file_is_written_through_a_1000_token_limit() {
    // In a row of zeros, going on looks like starting the line again.
    let row = |n| if n % 2 == 0 { format!("    row_{n} = \"é{}\"\n", n * 7) } else { "0,".repeat(20) + "\n" };
    let whole: String = (0..3000).map(row).collect();
    for dialect in Dialect::ALL {
        let project = calc().dialect(dialect).provider_config("max_output_tokens = 1000").script([brief("table.py")]);
        let (text, file) = (whole.clone(), project.path("table.py"));
        project.model.otherwise(compute(move |request| {
            if request.last_result().output.starts_with("Created") {
                return say("Done.");
            }
            assert!(!file.exists() && !request.may_call_tools());
            let sent = request
                .messages()
                .into_iter()
                .map(|it| if let Message::Assistant(piece) = it { piece.len() } else { 0 });
            say(&text[sent.sum::<usize>()..]).limited()
        }));
        run_in(&project, "accept-edits", 0);
        assert!(project.read("table.py") == whole, "{dialect:?}");
        assert!(project.model.requests().len() > 15);
    }
}

#[test]
fn the_gate_decides_before_a_body_is_written_and_a_person_sees_the_real_one() {
    let project = calc().script([brief("a.py"), say("Blocked."), brief("a.py"), say("Nobody.")]);
    assert_eq!(decisions(&run_in(&project, "plan", 0)), ["plan_blocked"]);
    assert_eq!(decisions(&run_in(&project, "ask", 3)), ["deny"]);

    project.model.push([brief("a.py"), say("real = 1\n"), say("Done.")]);
    let served = project.serve(&["--mode", "ask"]);
    let mut client = served.connect();
    client.say("Go");
    assert_contains!(client.answer("once")["diff"]["hunks"], "+real = 1");
    client.finish();
    assert_eq!(project.read("a.py"), "real = 1\n");
}

#[test]
fn a_body_that_fails_midway_leaves_no_file() {
    let project =
        calc().script([brief("a.py"), say("half = 1\n").truncated(), http_error(400, "broken"), say("Sorry.")]);
    assert_contains!(outputs(&run_in(&project, "full", 0))[0], "Nothing was written");
    assert!(!project.exists("a.py"));
}

#[test]
fn only_the_files_text_becomes_the_file() {
    let as_text = r#"<tool_call>{"name": "write_file", "arguments": {}}</tool_call>"#;
    let cut = |text: &str| say(text.repeat(2)).truncated();
    let scripts = [
        vec![say("I will write it.").and(read("calc.py")), say(FIXED)],
        vec![say(as_text), say(FIXED)],
        vec![say(format!("Here it is:\n```python\n{FIXED}```\nAnything else?"))],
        vec![cut(&FIXED[..25]), say(""), say(&FIXED[14..])],
        vec![cut(&FIXED[..30]), say(&FIXED[14..]), say(&FIXED[14..])],
    ];
    for script in scripts {
        let project = calc().script([brief("calc.py")]).script(script).script([say("Done.")]);
        run_in(&project, "full", 0);
        assert_eq!(project.read("calc.py"), FIXED);
    }

    let project = calc().script([brief("calc.py"), cut(&FIXED[..25]), say(""), say(""), say("Sorry.")]);
    assert_contains!(outputs(&run_in(&project, "full", 0))[0], "Nothing was written");
    assert_eq!(project.read("calc.py"), BROKEN);
}
