//! Amazon Bedrock.

use super::*;

const CLAUDE: &str = "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0";
const NOVA: &str = "bedrock/us.amazon.nova-pro-v1:0";
const FAR_FUTURE: &str = "2100-01-01T00:00:00Z";

fn with_keys() -> (Project, Cloud) {
    let (project, cloud) = in_clouds();
    let project = project.env("AWS_ACCESS_KEY_ID", AWS_KEY_ID).env("AWS_SECRET_ACCESS_KEY", AWS_SECRET);
    (project.env("AWS_REGION", "us-west-2"), cloud)
}

fn with_profile(lines: &str) -> (Project, Cloud) {
    let (project, cloud) = in_clouds();
    project.write(project.home().join(".aws/config"), format!("[profile work]\nregion = eu-west-1\n{lines}\n"));
    (project.env("AWS_PROFILE", "work"), cloud)
}

#[track_caller]
fn assert_signed_by(cloud: &Cloud, key_id: &str, region: &str) {
    let request = cloud.last();
    let signature = request.header("authorization").unwrap();
    assert!(signature.contains(key_id) && signature.contains(&format!("/{region}/bedrock/")), "{signature}");
}

#[test]
fn every_kind_of_model_does_a_task_with_signed_requests() {
    let profile = "bedrock/arn:aws:bedrock:us-west-2:1:application-inference-profile/a1";
    for (model, action) in [
        (CLAUDE, "invoke-with-response-stream"),
        (NOVA, "converse-stream"),
        (profile, "converse-stream"),
        ("bedrock/us.meta.llama4-scout-17b-instruct-v1:0", "converse-stream"),
        ("bedrock/mistral.mistral-large-2407-v1:0", "converse"),
    ] {
        let (project, cloud) = with_keys();
        fixes_calc(&project.config("[provider.bedrock]\nheaders = { x-amz-team = \"blue\" }"), &cloud, model);
        assert_eq!(cloud.last().path.rsplit('/').next(), Some(action));
        assert!(cloud.rejections().iter().all(|why| why.contains("streaming mode")), "{:?}", cloud.rejections());
        assert_signed_by(&cloud, AWS_KEY_ID, "us-west-2");
    }
}

#[test]
fn converse_carries_images_reasoning_and_usage() {
    for model in [NOVA, "bedrock/us.meta.llama4-scout-17b-instruct-v1:0"] {
        let (project, cloud) = with_keys();
        let script = [read("a.gif"), think("Hm.").say("A dot.").usage(900, 40).cached(800), say("Yes.")];
        let project = project.file("a.gif", GIF).script(script);
        let usage = run(&project, &["--model", model, "Go"]).exits(0).event("model_used")["usage"].take();
        assert_eq!([&usage["input_tokens"], &usage["cached_tokens"], &usage["output_tokens"]], [900, 800, 40]);
        run(&project, &["--model", model, "--continue", "Sure?"]).exits(0);
        assert_contains!(cloud.last().text(), r#"{"image":{"format":"#);
        assert_contains!(cloud.last().text(), r#"{"reasoningText":{"text":"Hm.","signature":"SG0u"}}"#);
    }
}

#[test]
fn an_exception_inside_the_stream_is_retried_only_if_it_may_pass() {
    let (project, _cloud) = with_keys();
    project.model.push([say("Hel").stream_error("throttlingException", "Too many tokens")]);
    assert_contains!(greets(&project, NOVA).event("retrying")["reason"], "Too many tokens");
    project.model.push([say("Hel").stream_error("validationException", "Not so")]);
    let said = complaint(&project, NOVA);
    assert!(said.contains("Not so") && !said.contains("retrying"), "{said}");
}

#[test]
fn a_bearer_token_is_enough_to_be_found_and_to_list_models() {
    let (project, cloud) = in_clouds();
    let project = project.unconfigured().env("AWS_BEARER_TOKEN_BEDROCK", API_KEY).env("AWS_REGION", "eu-west-1");
    run(&project.script([say("Hello.")]), &["Hi"]).exits(0);
    assert!(cloud.last().path.starts_with("/model/eu.anthropic.claude-opus-"), "{}", cloud.last().path);

    let (project, _cloud) = with_keys();
    let listed = project.env("CLAUDE_CODE_USE_BEDROCK", "1").run(&["models"]).stdout;
    assert!(
        listed.contains("bedrock/us.anthropic.claude-opus-5-5") && listed.contains("bedrock/amazon.nova"),
        "{listed}"
    );
}

#[test]
fn a_profile_gives_its_keys_and_region_and_wins_when_the_settings_name_it() {
    let (project, cloud) = with_profile("");
    let keys = format!(
        "[work]\naws_access_key_id = {AWS_TEMPORARY_KEY_ID}\naws_secret_access_key = {AWS_SECRET}\n\
         aws_session_token = {AWS_SESSION_TOKEN}\n"
    );
    project.write(project.home().join(".aws/credentials"), keys);
    greets(&project, NOVA);
    assert_signed_by(&cloud, AWS_TEMPORARY_KEY_ID, "eu-west-1");

    let project =
        project.env("AWS_PROFILE", "").env("AWS_ACCESS_KEY_ID", AWS_KEY_ID).env("AWS_SECRET_ACCESS_KEY", AWS_SECRET);
    let project = project.config("[provider.second]\ncloud = \"bedrock\"\nprofile = \"work\"\nregion = \"ap-south-1\"");
    greets(&project, "second/amazon.nova-pro-v1:0");
    assert_signed_by(&cloud, AWS_TEMPORARY_KEY_ID, "ap-south-1");
}

#[test]
fn single_sign_on_trades_its_token_and_says_when_that_has_run_out() {
    let portal = Server::start(|request| {
        assert_eq!(request.header("x-amz-sso_bearer_token"), Some(ACCESS_TOKEN));
        Response::json(json!({"roleCredentials": {
            "accessKeyId": AWS_TEMPORARY_KEY_ID,
            "secretAccessKey": AWS_SECRET,
            "sessionToken": AWS_SESSION_TOKEN,
            "expiration": 4_102_444_800_000_u64,
        }}))
    });
    let (project, cloud) = with_profile(
        "sso_session = abc\nsso_account_id = 1\nsso_role_name = Dev\n\
         [sso-session abc]\nsso_region = eu-west-1\nsso_start_url = https://example.invalid/start",
    );
    let project = project.env("AWS_SSO_ENDPOINT", portal.url()).script([read("calc.py")]);
    // The file is named by the SHA-1 of the session's name.
    let cache = project.home().join(".aws/sso/cache/a9993e364706816aba3e25717850c26c9cd0d89d.json");
    project.write(&cache, json!({"accessToken": ACCESS_TOKEN, "expiresAt": FAR_FUTURE}).to_string());
    greets(&project, CLAUDE);
    assert_signed_by(&cloud, AWS_TEMPORARY_KEY_ID, "eu-west-1");
    assert_eq!(portal.requests().len(), 1);

    project.write(&cache, json!({"accessToken": ACCESS_TOKEN, "expiresAt": "2020-01-01T00:00:00Z"}).to_string());
    assert_contains!(complaint(&project, CLAUDE), "aws sso login");
}

#[test]
fn a_profiles_program_gives_credentials_or_its_reason() {
    let (project, cloud) = with_profile("credential_process = vault");
    let printed =
        json!({"Version": 1, "AccessKeyId": AWS_KEY_ID, "SecretAccessKey": AWS_SECRET, "Expiration": FAR_FUTURE});
    install(&project, "vault", &format!("echo '{printed}'"));
    greets(&project, NOVA);
    assert_signed_by(&cloud, AWS_KEY_ID, "eu-west-1");
    install(&project, "vault", "echo The vault is sealed >&2; exit 1");
    assert_contains!(complaint(&project, NOVA), "The vault is sealed");
}

#[test]
fn each_mistake_names_its_fix() {
    let (project, _cloud) = in_clouds();
    assert_contains!(complaint(&project, NOVA), "bedrock needs a region; set AWS_REGION");
    let project = project.env("AWS_REGION", "example.invalid/");
    assert_contains!(complaint(&project, NOVA), "is no region of bedrock");
    assert_contains!(complaint(&project.env("AWS_REGION", "us-east-1"), NOVA), "no AWS credentials were found");

    let (project, _cloud) = with_keys();
    assert_contains!(complaint(&project, "bedrock/anthropic.claude-opus-5-5"), "a prefix such as `us.`");
    assert_contains!(complaint(&project, "bedrock/nova"), "signoff models");
    let project = project.env("AWS_ACCESS_KEY_ID", AWS_TEMPORARY_KEY_ID).env("AWS_SESSION_TOKEN", AWS_SESSION_TOKEN);
    let said = complaint(&project.env("AWS_SECRET_ACCESS_KEY", "another-secret-key"), NOVA);
    assert!(said.contains("does not match") && !said.contains(AWS_SESSION_TOKEN), "{said}");
}

#[test]
fn the_doctor_checks_credentials_and_model_without_spending_tokens() {
    let (project, _cloud) = with_keys();
    for (model, code) in [(CLAUDE, 0), (NOVA, 0), ("bedrock/nova", 1)] {
        project.run(&["doctor", "-c", &format!("model={model}")]).exits(code);
    }
    assert!(project.model.requests().is_empty());
    project.env("AWS_ACCESS_KEY_ID", "AKIAOTHER").run(&["doctor", "-c", &format!("model={NOVA}")]).exits(1);
}
