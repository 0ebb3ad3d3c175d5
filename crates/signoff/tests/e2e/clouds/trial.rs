//! `signoff doctor --model`.

use super::*;

fn able_model() -> [Step; 8] {
    let note = call("read_note", json!({"name": "alpha"}));
    let repeat = compute(|request| say(request.last_result().output).usage(1000, 100));
    let counted = |step: Step| step.usage(1000, 100);
    [
        counted(say("ready")),
        counted(think("A note.").and(note)),
        repeat,
        counted(say("Green, yellow.")),
        counted(say("ready")),
        counted(say("ready")).cached(900),
        counted(think("Count them.").say("7")),
        counted(say("ready")),
    ]
}

fn results(run: &Run) -> Vec<String> {
    let report = run.events().remove(0);
    report["trial"]["checks"].as_array().unwrap().iter().map(|check| check["result"].haystack()).collect()
}

#[test]
fn it_says_what_works_and_what_that_cost() {
    for dialect in [Dialect::Anthropic, Dialect::Responses, Dialect::Chat] {
        let project =
            calc().dialect(dialect).provider_config("prices = { input = 1, output = 10 }").script(able_model());
        let said = project.run(&["doctor", "--model", "test/scripted"]).exits(0).stdout;
        assert_eq!(said.matches(": works").count(), 5, "{said}");
        assert_contains!(said, "Requests: 8, with 8000 tokens in and 800 out, for $0.0160.");
        assert!(project.model.request(3).messages().contains(&Message::Image));
        assert_eq!(project.model.request(4).body(), project.model.request(5).body());
    }
}

#[test]
fn it_works_through_the_clouds_dialects() {
    for model in ["gemini/gemini-9-test", "bedrock/amazon.nova-2-lite-v1:0"] {
        let (project, _cloud) = in_clouds();
        let mut script = able_model();
        script[2] = say("Marzipan.");
        let project = project.env("GEMINI_API_KEY", API_KEY).env("AWS_BEARER_TOKEN_BEDROCK", API_KEY);
        let project = project.env("AWS_REGION", "us-east-1").script(script);
        assert_eq!(results(&project.run(&["doctor", "--json", "--model", model]).exits(0)), ["works"; 5]);
    }
}

#[test]
fn it_says_what_does_not_work_and_why() {
    let script = [say("ready"), say("I have no tools."), say("Red."), say("ready"), say("ready"), say("7")];
    let project = calc().script(script);
    let run = project.run(&["doctor", "--json", "--model", "test/scripted"]).exits(1);
    assert_eq!(results(&run), ["works", "fails", "fails", "absent", "absent"]);
    assert_contains!(run.stdout, r#"it made no call, and said \"I have no tools.\""#);

    project.model.push([http_error(402, "No credit")]);
    let said = project.run(&["doctor", "--model", "test/scripted"]).exits(1).stdout;
    assert!(
        said.contains("text: FAILS: test/scripted answered 402: No credit") && said.contains("tools: not tried"),
        "{said}"
    );
}

#[test]
fn without_the_flag_it_spends_nothing() {
    let project = calc();
    project.run(&["doctor"]).exits(0);
    assert!(project.model.requests().is_empty());
}
