//! Gemini's own API.

use super::*;

const FLASH: &str = "gemini/gemini-3.8-flash";
const STAND_IN: &str = "skip_thought_signature_validator";

fn with_key() -> (Project, Cloud) {
    let (project, cloud) = in_clouds();
    (project.env("GEMINI_API_KEY", API_KEY), cloud)
}

#[test]
fn a_task_is_done_with_each_signature_sent_back_in_its_place() {
    for (model, thinking) in
        [(FLASH, r#""thinkingLevel":"HIGH""#), ("gemini/gemini-2.5-pro", r#""thinkingBudget":24576"#)]
    {
        let (project, cloud) = with_key();
        fixes_calc(&project.config("effort = \"max\""), &cloud, model);
        let body = cloud.last().text();
        assert_eq!((body.matches("thoughtSignature").count(), cloud.rejections().len()), (4, 0), "{body}");
        assert!(body.contains(thinking) && !body.contains(STAND_IN), "{body}");
    }
}

#[test]
fn another_models_calls_get_the_stand_in_and_a_gif_becomes_a_png() {
    let (project, cloud) = with_key();
    let project = project.file("a.gif", GIF).script([read("calc.py"), say("Read."), read("a.gif"), say("A dot.")]);
    run(&project, &["Go"]).exits(0);
    run(&project, &["--continue", "--model", FLASH, "Look"]).exits(0);
    assert_eq!(cloud.last().text().matches(STAND_IN).count(), 1);
    assert_contains!(cloud.last().text(), r#"{"inlineData":{"mimeType":"image/png","data":"iVBORw0KGgo"#);
}

#[test]
fn limits_come_from_its_list_and_thoughts_count_as_output() {
    let (project, cloud) = with_key();
    let project = project.script([say("Hello.").usage(900, 40).cached(800)]);
    let usage = run(&project, &["--model", "gemini/gemini-9-test", "Hi"]).exits(0).event("model_used")["usage"].take();
    assert_eq!([&usage["input_tokens"], &usage["cached_tokens"], &usage["output_tokens"]], [900, 800, 40]);
    assert_eq!(cloud.last().json()["generationConfig"]["maxOutputTokens"], 65_536);
}

#[test]
fn its_ways_of_failing_are_told_apart() {
    let (project, _cloud) = with_key();
    for step in [Step::default().raw_call("read_file", "{"), say("Hel").stream_error("UNAVAILABLE", "Overloaded")] {
        project.model.push([step]);
        assert_eq!(greets(&project, FLASH).events_of("retrying").len(), 1);
    }
    project.model.push([say("Once upon").stop("RECITATION")]);
    assert_contains!(complaint(&project, FLASH), "the reply was blocked as RECITATION");
    assert_contains!(complaint(&project, "gemini/absent"), "signoff models");
    assert_contains!(
        complaint(&project.env("GEMINI_API_KEY", "another-key"), FLASH),
        "set GEMINI_API_KEY to a valid key"
    );
}

#[test]
fn a_gateway_that_was_set_up_for_chat_still_gets_chat() {
    let project = calc().env("GEMINI_API_KEY", API_KEY);
    let url = project.model.base_url(Dialect::Chat);
    let project = project.config(&format!("[provider.gemini]\nbase_url = \"{url}\""));
    greets(&project, FLASH);
    assert_eq!(project.model.request(0).dialect, Dialect::Chat);
}
