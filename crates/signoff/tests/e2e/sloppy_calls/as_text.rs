//! Calls that the server did not recognise as calls.

use super::*;

const JSON: &str = r#"{"name": "write_file", "arguments": {"path": "new.txt", "content": "  a </tool_call> b"}}"#;
const TAGS: &str = "<function=Write>\n<parameter=file_path>\nnew.txt\n</parameter>\n\
                    <parameter=content>\n  a </tool_call> b\n</parameter>\n</function>";

#[test]
fn a_reply_that_is_only_calls_is_taken() {
    let invoke = "<function_calls><invoke name=\"write_file\"><parameter name=\"path\">new.txt</parameter>\
                  <parameter name=\"content\">  a </tool_call> b</parameter></invoke></function_calls>";
    let read = "<function=read_file><parameter=path>a.txt</parameter><parameter=start_line>2</parameter></function>";
    for reply in [
        format!("<tool_call>\n{JSON}\n</tool_call>"),
        format!("[TOOL_CALLS][{JSON}]"),
        JSON.to_owned(),
        format!("<tool_call>\n{TAGS}\n</tool_call>\n{read}"),
        invoke.to_owned(),
        "<write_to_file>\n<path>new.txt</path>\n<content>\n  a </tool_call> b\n</content>\n</write_to_file>".to_owned(),
    ] {
        let project = lines().script([say(&reply), say("Done.")]);
        let run = run_in(&project, "accept-edits", 0);
        assert_eq!(project.read("new.txt"), "  a </tool_call> b", "{reply}");
        assert!(results(&run).iter().all(|result| result["is_error"] == false), "{reply}");
        assert_contains!(project.model.request(1).results()[0].output, "Created new.txt");
    }
}

#[test]
fn it_passes_the_gate_like_any_other() {
    let project = lines().script([say(TAGS), say("Done.")]);
    assert_eq!(decisions(&run_in(&project, "plan", 0)), ["plan_blocked"]);
    assert!(!project.exists("new.txt"));
}

#[test]
fn a_call_among_words_or_a_broken_one_is_asked_for_again() {
    for reply in [
        format!("A call looks like this:\n<tool_call>{JSON}</tool_call>"),
        format!("Writing. {TAGS}"),
        format!("{TAGS}\nThat is how I would do it."),
        format!("```json\n{JSON}\n```"),
        format!("<tool_call>{}", &JSON[..JSON.len() - 1]),
        TAGS.replacen("</parameter>", "", 1),
    ] {
        let project = lines().script([say(&reply), say("Done.")]);
        assert!(run_in(&project, "full", 0).events_of("tool_proposed").is_empty(), "{reply}");
        assert_contains!(project.model.request(1).news(), "nothing ran");
    }
}

#[test]
fn a_quoted_example_is_an_answer() {
    for reply in [
        format!("The format is:\n```\n<tool_call>{JSON}</tool_call>\n```\nThe server parses it."),
        format!("Models send `<tool_call>{JSON}</tool_call>` to write."),
    ] {
        let project = lines().script([say(&reply)]);
        assert!(run_in(&project, "full", 0).events_of("tool_proposed").is_empty(), "{reply}");
    }
}
