//! Reaching hosted models: gateways, clouds and their credentials.
//!
//! No test may reach a real metadata service, so [`in_clouds`] turns those steps off or leaves them unasked.

mod azure;
mod bedrock;
mod gateway;
mod gemini;
mod trial;
mod vertex;

use super::*;

/// A GIF of one pixel.
const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

/// [`calc`], with every cloud at the returned server and no credentials for any.
fn in_clouds() -> (Project, Cloud) {
    let project = calc();
    let cloud = Cloud::before(&project.model);
    let url = cloud.url();
    let project = project
        .env("AWS_EC2_METADATA_DISABLED", "true")
        .env("NO_GCE_CHECK", "true")
        .env("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", &url)
        .env("AZURE_OPENAI_ENDPOINT", &url)
        .config(&format!("[provider.vertex]\nbase_url = \"{url}/v1\"\n[provider.gemini]\nbase_url = \"{url}/v1beta\""));
    // A stand-in for each cloud's own program, so that none that is installed here ever runs.
    for program in ["az", "azd", "gcloud"] {
        install(&project, program, "echo 'Nobody is logged in' >&2; exit 1");
    }
    let path = format!("{}:{}", project.outside().display(), std::env::var("PATH").unwrap());
    (project.env("PATH", path), cloud)
}

fn install(project: &Project, program: &str, script: &str) {
    project.write(project.outside().join(program), format!("#!/bin/sh\n{script}\n"));
    project.sh(&format!("chmod +x ../outside/{program}"));
}

/// Has `model` think, read two files side by side, plan, build and sum up, and then answer in a second turn.
#[track_caller]
fn fixes_calc(project: &Project, cloud: &Cloud, model: &str) {
    let look = think("Look first.").say("I will read both.").and(read("calc.py")).and(read("test_calc.py"));
    project.model.push([look, propose(calc_plan()), fix_calc(), say("It is fixed."), say("Yes.")]);
    run(project, &["--model", model, "--approve", "Fix it"]).exits(0);
    run(project, &["--model", model, "--continue", "Sure?"]).exits(0);
    assert_eq!((project.read("calc.py").as_str(), project.model.remaining()), (FIXED, 0));
    assert_contains!(cloud.last().text(), "It is fixed.");
}

#[track_caller]
fn greets(project: &Project, model: &str) -> Run {
    project.model.push([say("Hello.")]);
    let run = run(project, &["--model", model, "Hi"]).exits(0);
    assert_eq!(project.model.remaining(), 0);
    run
}

/// All that a run says as it fails.
#[track_caller]
fn complaint(project: &Project, model: &str) -> String {
    let run = run(project, &["--model", model, "Hi"]);
    assert_ne!(run.code, 0, "{}", run.stdout);
    run.stdout + &run.stderr
}

#[test]
fn credentials_on_the_machine_start_nothing_for_those_who_did_not_ask() {
    let watcher = Server::start(|_| Response::text("").status(404));
    let project = calc().unconfigured().env("AWS_REGION", "us-east-1").env("GOOGLE_CLOUD_PROJECT", "p");
    let project =
        ["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "ANTHROPIC_VERTEX_BASE_URL"]
            .iter()
            .fold(project, |project, name| project.env(name, watcher.url()))
            .env("GCE_METADATA_HOST", format!("127.0.0.1:{}", watcher.port()))
            .env("AZURE_OPENAI_ENDPOINT", "meant for another program");
    assert_contains!(run(&project, &["Hi"]).exits(2).stderr, "no model provider found");
    let listed = project.run(&["models"]);
    assert_lacks!(listed.stdout + &listed.stderr, "bedrock");
    assert_eq!(watcher.requests().len(), 0);
}

#[test]
fn a_key_file_that_a_variable_names_is_kept_from_commands_and_tools() {
    for (tier, path) in tiers().flat_map(|tier| [(tier, "keys/cloud.json"), (tier, "../outside/cloud.json")]) {
        let project = in_tier(project(), tier).file(path, "{\"note\": \"opens everything\"}");
        let named = project.path(path);
        let steps = [shell("cat \"$GOOGLE_APPLICATION_CREDENTIALS\""), read(path), say("Done.")];
        let project = project.env("GOOGLE_APPLICATION_CREDENTIALS", named).script(steps);
        let said = outputs(&run_in(&project, "accept-edits", 0));
        assert!(said.len() == 2 && !said.concat().contains("opens everything"), "{tier} {path}: {said:?}");
    }
}
