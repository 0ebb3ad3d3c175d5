//! `~/.claude.json`, which holds the user's own MCP servers among megabytes of Claude Code's bookkeeping.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::file::{Reader, parse};
use crate::file::{self, Source};
use crate::layer::{Layer, Owner};
use crate::{Error, Settings, project_root};

/// It grows with every project, and old versions kept pasted images in it.
const MAX_MIB: u64 = 256;

/// The rest is only scanned for its end, which keeps a large file quick.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct State<'a> {
    mcp_servers: Value,
    #[serde(borrow)]
    projects: Option<BTreeMap<String, &'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ProjectState {
    mcp_servers: Value,
    disabled_mcp_servers: Value,
    disabled_mcpjson_servers: Value,
}

pub(super) fn add_layers(layers: &mut Vec<Layer>, settings: &mut Settings) {
    let path = super::moved_home(settings).unwrap_or_else(|| settings.dirs.home.clone()).join(".claude.json");
    if let Err(error) = read(&path, layers, settings) {
        settings.warnings.push(format!("skipped MCP servers in {error}"));
    }
}

fn read(path: &Path, layers: &mut Vec<Layer>, settings: &mut Settings) -> Result<(), Error> {
    let Some(text) = file::read_large(path, MAX_MIB)? else { return Ok(()) };
    let source = Source { name: path.display().to_string(), text, is_file: false, anchor: path };
    let State { mcp_servers, projects } = parse(&source)?;
    let mut everywhere = Reader::new(&source, Owner::User, settings);
    everywhere.servers(mcp_servers);
    layers.insert(0, everywhere.layer);

    let (folder, projects) = (settings.project.folder.clone(), projects.unwrap_or_default());
    let mut folders = vec![project_root(&folder), folder.as_path()];
    folders.dedup();
    for raw in folders.iter().filter_map(|folder| projects.get(folder.to_str()?)) {
        let project: ProjectState = serde_json::from_str(raw.get())
            .map_err(|_| Error::file(path, "this project's entry in `projects` is not a table"))?;
        let mut here = Reader::new(&source, Owner::User, settings);
        here.servers(project.mcp_servers);
        here.layer.switches.disabled_servers = here.texts("disabledMcpServers", project.disabled_mcp_servers);
        here.layer.switches.rejected_servers = here.texts("disabledMcpjsonServers", project.disabled_mcpjson_servers);
        // These beat the project's `.mcp.json`, and yield to its settings for Signoff.
        let place = layers.iter().position(|layer| layer.owner == Owner::Project && !layer.is_shared);
        layers.insert(place.unwrap_or(layers.len()), here.layer);
    }
    Ok(())
}
