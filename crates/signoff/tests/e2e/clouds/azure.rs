//! Azure.

use super::*;

const GPT: &str = "azure/my-gpt";

#[test]
fn openai_and_claude_deployments_do_a_task_with_a_key() {
    for model in [GPT, "azure/claude-opus-5-5"] {
        let (project, cloud) = in_clouds();
        fixes_calc(&project.env("AZURE_OPENAI_API_KEY", API_KEY), &cloud, model);
        assert_eq!((cloud.rejections().len(), cloud.last().header("authorization")), (0, None));
    }
}

#[test]
fn the_azure_cli_signs_a_person_in() {
    let (project, _cloud) = in_clouds();
    assert_contains!(complaint(&project, GPT), "run `az login`, or set AZURE_OPENAI_API_KEY");
    let token = json!({"accessToken": ACCESS_TOKEN, "expires_on": 4_102_444_800_u64, "tokenType": "Bearer"});
    install(&project, "az", &format!("echo \"$@\" >> ~/asked; echo '{token}'"));
    project.model.push([read("calc.py")]);
    greets(&project, GPT);
    let asked = project.read(project.home().join("asked"));
    assert_eq!(asked, "account get-access-token -o json --scope https://cognitiveservices.azure.com/.default\n");
}

#[test]
fn an_application_signs_in_with_its_secret_or_a_federated_token() {
    let entra = Server::start(|request| {
        let has = |field: &str| request.text().split('&').any(|it| it == field);
        let is_proven = has("client_secret=right-secret") || has("client_assertion=federated");
        if request.path == "/tenant/oauth2/v2.0/token"
            && has("grant_type=client_credentials")
            && has("client_id=app")
            && is_proven
        {
            return Response::json(json!({"token_type": "Bearer", "expires_in": 3600, "access_token": ACCESS_TOKEN}));
        }
        Response::json(json!({"error_description": "AADSTS7000215: Invalid client secret provided."})).status(401)
    });
    let (project, _cloud) = in_clouds();
    let tls = Tls::before(&entra.url(), &project.outside());
    let project = project.env("AZURE_AUTHORITY_HOST", &tls.url).env("SSL_CERT_FILE", &tls.certificate);
    let project = project
        .env("AZURE_TENANT_ID", "tenant")
        .env("AZURE_CLIENT_ID", "app")
        .env("AZURE_CLIENT_SECRET", "right-secret");
    greets(&project, GPT);
    let project = project.env("AZURE_CLIENT_SECRET", "wrong-secret");
    assert_contains!(complaint(&project, GPT), "AADSTS7000215");

    let file = project.outside().join("token");
    project.write(&file, "federated");
    greets(&project.env("AZURE_CLIENT_SECRET", "").env("AZURE_FEDERATED_TOKEN_FILE", file), GPT);
}

#[test]
fn a_managed_identity_signs_in_where_its_endpoint_is_given() {
    let identity = Server::start(|request| {
        assert_eq!(request.header("x-identity-header"), Some("proof"));
        let token =
            json!({"access_token": ACCESS_TOKEN, "expires_on": "4102444800", "token_type": "Bearer", "resource": "r"});
        Response::json(token)
    });
    let (project, _cloud) = in_clouds();
    greets(&project.env("IDENTITY_ENDPOINT", identity.url()).env("IDENTITY_HEADER", "proof"), GPT);
    assert_eq!(identity.requests().len(), 1);
}

#[test]
fn each_mistake_names_its_fix() {
    let (project, _cloud) = in_clouds();
    let project = project.env("AZURE_OPENAI_API_KEY", "another-key");
    assert_contains!(complaint(&project, GPT), "set AZURE_OPENAI_API_KEY to a valid key");
    let project = project.env("AZURE_OPENAI_API_KEY", API_KEY);
    assert_contains!(complaint(&project, "azure/absent"), "write azure/DEPLOYMENT");
    assert_contains!(complaint(&project, "azure"), "--model azure/DEPLOYMENT");
    assert_contains!(complaint(&project.env("AZURE_OPENAI_ENDPOINT", ""), GPT), "set AZURE_OPENAI_ENDPOINT");
}
