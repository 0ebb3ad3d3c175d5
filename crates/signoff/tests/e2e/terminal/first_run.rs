//! What comes before the first session.

use super::*;

#[test]
fn a_first_run_leads_to_a_working_provider() {
    let project = project().unconfigured().script([say("Hello.")]);
    let mut terminal = Terminal::start(&project, &["Hi"], 80, 24);
    terminal.wait_for_dialog("Where is your model?");
    insta::assert_snapshot!("set_up", terminal.snapshot());
    terminal.enter("anthropic");
    terminal.wait_for_dialog("Your anthropic API key");
    terminal.paste(&format!(" {API_KEY}\n"));
    terminal.converse("", "Hello.");
    assert_eq!(project.model.request(0).http.header("x-api-key"), Some(API_KEY));
    assert_lacks!(terminal.received(), API_KEY);
    terminal.leave();
    Terminal::start(&project, &[], 80, 24).wait_for("  plan · ");
}

#[test]
fn leaving_the_set_up_says_what_is_missing() {
    let project = project().unconfigured();
    let mut terminal = Terminal::start(&project, &[], 80, 24);
    terminal.wait_for_dialog("Where is your model?");
    terminal.press(ESC);
    assert_eq!(terminal.finish(), 2);
    terminal.wait_for("ANTHROPIC_API_KEY");
}

#[test]
fn a_folders_settings_stay_off_until_trusted() {
    let project = project().file(".signoff/config.toml", "mode = \"accept-edits\"\n");
    for (answer, mode) in [("", "  plan · "), ("yes", "  accept-edits · ")] {
        let mut terminal = Terminal::start(&project, &[], 80, 24);
        terminal.answer("Trust these settings?", answer);
        terminal.wait_for(mode);
        terminal.leave();
    }
    Terminal::start(&project, &[], 80, 24).wait_for("  accept-edits · ");
}

#[test]
fn without_a_terminal_it_points_to_run() {
    assert_contains!(project().run(&[]).exits(2).stderr, "signoff run");
}

#[test]
fn a_server_that_is_down_is_named_and_another_can_be_given_by_its_address() {
    let down = Server::start(|_| Response::text("").status(404));
    let project = project().unconfigured().env("OLLAMA_HOST", down.url()).script([say("Hello.")]);
    let mut terminal = Terminal::start(&project, &["Hi"], 80, 24);
    terminal.answer("Where is your model?", "another server");
    assert_contains!(terminal.text(), "404");
    terminal.answer("Its address", "localhost:8000");
    terminal.wait_for("give a URL");
    terminal.answer("Where is your model?", "another server");
    terminal.answer("Its address", &project.model.base_url(Dialect::Chat));
    terminal.answer("Which model?", "");
    terminal.wait_until_idle("Hello.");
}
