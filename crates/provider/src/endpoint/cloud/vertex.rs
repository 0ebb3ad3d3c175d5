//! Where Vertex answers for a project.

use signoff_config::{Dialect, Provider, Settings};

use super::{checked_region, given, given_address, missing};
use crate::SetupError;
use crate::dialect::path_segment;
use crate::endpoint::credentials::project_of_credentials;

pub(super) async fn locate(provider: &mut Provider, settings: &Settings) -> Result<(), SetupError> {
    let is_claude = provider.dialect == Dialect::Anthropic;
    let (regions, gateway): (_, &[&str]) = match is_claude {
        true => (["CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"], &["ANTHROPIC_VERTEX_BASE_URL"]),
        false => (["GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"], &[]),
    };
    let region = given(provider.region.as_deref(), &regions, settings).unwrap_or_else(|| "global".into());
    let region = checked_region(provider, region, "global or us-east5")?;

    let projects = ["GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"];
    let project = match given(provider.project.as_deref(), &projects, settings) {
        None => project_of_credentials(settings).await,
        named => named,
    };
    let project = project.ok_or_else(|| missing(provider, "a project", "project", projects[0]))?;

    let address = given_address(provider, gateway, settings).unwrap_or_else(|| match region.as_str() {
        "global" => "https://aiplatform.googleapis.com/v1".into(),
        "us" | "eu" => format!("https://aiplatform.{region}.rep.googleapis.com/v1"),
        _ => format!("https://{region}-aiplatform.googleapis.com/v1"),
    });
    provider.base_url = format!("{address}/projects/{}/locations/{region}", path_segment(&project));
    Ok(())
}
