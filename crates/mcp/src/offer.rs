//! Which tools go into the prompt. The choice is made once for a context, so that its prefix is never rewritten.

use std::fmt::Write;
use std::time::Duration;

use signoff_protocol::{ToolSpec, counted};
use tokio::time::timeout_at;

use crate::{Mcp, Tool};

/// How long after the servers were started a first request waits for them. Later ones are found by search.
const PATIENCE: Duration = Duration::from_secs(2);
/// The longest tool name that every provider accepts.
const MAX_NAME_BYTES: usize = 64;

#[derive(Debug, Default)]
pub struct Offer {
    pub tools: Vec<ToolSpec>,
    /// For the system prompt: which servers there are, and their own instructions.
    pub guide: String,
}

impl Mcp {
    /// The tools of as many whole servers as fit in `max_bytes`, without those that are not `wanted`.
    pub async fn offer(&self, mut max_bytes: usize, wanted: impl Fn(&Tool) -> bool) -> Offer {
        let _ = timeout_at(self.started + PATIENCE, self.settle()).await;
        let mut offer = Offer::default();
        for server in self.servers() {
            let (name, state) = (&server.name, server.state());
            let Some(catalog) = state.catalog() else {
                let _ = writeln!(offer.guide, "- {name}: was not ready at the start; mcp_search finds its tools.");
                continue;
            };
            let specs: Vec<ToolSpec> = catalog.tools.iter().filter(|tool| wanted(tool)).map(Tool::spec).collect();
            let count = specs.len();
            let specs: Vec<ToolSpec> = specs.into_iter().filter(suits_every_provider).collect();
            let bytes = catalog.instructions.len() + serde_json::json!(specs).to_string().len();
            let Some(left) = max_bytes.checked_sub(bytes) else {
                let _ = writeln!(offer.guide, "- {name}: {}, which mcp_search finds.", counted(count, "tool"));
                continue;
            };
            let rest = if specs.len() < count { "; mcp_search finds more" } else { "" };
            let _ = writeln!(offer.guide, "- {name}: its tools are listed{rest}. {}", catalog.instructions);
            offer.tools.extend(specs);
            max_bytes = left;
        }
        offer
    }
}

/// One tool that a provider objects to would make it refuse every request. Through `mcp_call` any tool works.
fn suits_every_provider(spec: &ToolSpec) -> bool {
    let is_plain_object = spec.parameters["type"] == "object"
        && ["oneOf", "anyOf", "allOf", "not", "enum"].iter().all(|key| spec.parameters.get(key).is_none());
    spec.name.len() <= MAX_NAME_BYTES && is_plain_object
}
