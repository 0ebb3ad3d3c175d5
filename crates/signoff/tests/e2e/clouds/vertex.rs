//! Google Vertex.

use super::*;

const GEMINI: &str = "vertex/gemini-3.8-flash";

fn with_account(account: &Value) -> (Project, Cloud) {
    let (project, cloud) = in_clouds();
    let file = project.outside().join("account.json");
    project.write(&file, account.to_string());
    (project.env("GOOGLE_APPLICATION_CREDENTIALS", file), cloud)
}

#[test]
fn claude_and_gemini_do_a_task_with_a_service_account() {
    let google = Google::start(3600);
    for (model, route) in [
        ("vertex/claude-haiku-4-5@20251001", "anthropic/models/claude-haiku-4-5@20251001:streamRawPredict"),
        (GEMINI, "google/models/gemini-3.8-flash:streamGenerateContent"),
    ] {
        let (project, cloud) = with_account(&google.service_account());
        fixes_calc(&project.env("CLOUD_ML_REGION", "us-east5"), &cloud, model);
        assert_eq!(cloud.last().path, format!("/v1/projects/own-project/locations/us-east5/publishers/{route}"));
        assert_eq!(cloud.rejections(), [""; 0]);
    }
    assert_eq!(google.server.requests().len(), 4, "one token serves a whole run");

    let mut forged = Google::start(3600).service_account();
    forged["token_uri"] = google.service_account()["token_uri"].take();
    let (project, _cloud) = with_account(&forged);
    assert_contains!(complaint(&project, GEMINI), "answered 400: Invalid JWT Signature");
}

#[test]
fn a_persons_login_is_refreshed_before_it_runs_out() {
    let google = Google::start(30);
    let (project, cloud) = in_clouds();
    let log_in = |token: &str| {
        let login = json!({
            "type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": token,
            "quota_project_id": "quota", "token_uri": google.server.url(),
        });
        project.write(project.home().join(".config/gcloud/application_default_credentials.json"), login.to_string());
    };
    log_in(GOOGLE_REFRESH_TOKEN);
    project.model.push([read("calc.py")]);
    greets(&project, GEMINI);
    assert_contains!(cloud.last().path, "/projects/quota/locations/global/");
    assert_eq!(google.server.requests().len(), 2);
    log_in("revoked");
    assert_contains!(complaint(&project, GEMINI), "expired or revoked; run `gcloud auth application-default login`");
}

#[test]
fn federation_goes_through_gcloud() {
    let (project, _cloud) = with_account(&json!({"type": "external_account"}));
    assert_contains!(complaint(&project, GEMINI), "vertex needs a project; set GOOGLE_CLOUD_PROJECT");
    let project = project.env("GOOGLE_CLOUD_PROJECT", "p");
    assert_contains!(complaint(&project, GEMINI), "need gcloud, which exited with 1: Nobody is logged in");
    install(&project, "gcloud", &format!("echo {ACCESS_TOKEN}"));
    greets(&project, GEMINI);
}

#[test]
fn the_machines_account_comes_last_and_never_replaces_a_file_that_was_named() {
    let metadata = Server::start(|request| {
        assert_eq!(request.header("metadata-flavor"), Some("Google"));
        Response::json(json!({"access_token": ACCESS_TOKEN, "expires_in": 3600}))
    });
    let (project, _cloud) = in_clouds();
    let project =
        project.env("GOOGLE_CLOUD_PROJECT", "p").env("GCE_METADATA_HOST", format!("127.0.0.1:{}", metadata.port()));
    assert_contains!(complaint(&project, GEMINI), "no Google credentials were found");
    let project = project.env("NO_GCE_CHECK", "");
    greets(&project, GEMINI);
    let project = project.env("GOOGLE_APPLICATION_CREDENTIALS", "./absent.json");
    assert_contains!(complaint(&project, GEMINI), "cannot read ./absent.json");
    assert_eq!(metadata.requests().len(), 1);
}
