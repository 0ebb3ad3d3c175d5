//! Finding tools and resources by a few words.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::Write;

use futures_util::future::{join_all, select_all};

use crate::catalog::{Action, Catalog, full_name};
use crate::server::State;
use crate::{Mcp, Tool};

/// Matches that are shown whole. A tool's schema costs hundreds of tokens.
const MAX_SHOWN: usize = 8;
/// Further tools that are only named.
const MAX_NAMED: usize = 100;
/// A word in a name says this many times more than one in a description.
const NAME_WEIGHT: usize = 3;

struct Match<'a> {
    score: usize,
    catalog: &'a Catalog,
    tool: &'a Tool,
    /// A resource that `tool` reads.
    resource: Option<&'a str>,
}

impl Mcp {
    /// The best matches for `query` as text for the model; with no words, everything matches.
    ///
    /// It waits only for servers that the query names or, while nothing matches, for those that are connecting.
    pub async fn search(&self, query: &str, wanted: impl Fn(&Tool) -> bool) -> String {
        let terms = words(query);
        let named = self.servers().filter(|server| words(&server.name).is_subset(&terms));
        join_all(named.map(|server| server.ready())).await;
        loop {
            let states: Vec<_> = self.servers().map(|server| (server, server.state())).collect();
            let catalogs = states.iter().filter_map(|(_, state)| state.catalog());
            let mut matches: Vec<_> = catalogs.flat_map(|catalog| matches(catalog, query, &terms)).collect();
            matches.retain(|found| wanted(found.tool));
            let connecting = states.iter().filter(|(_, state)| matches!(state, State::Connecting));
            let connecting: Vec<_> = connecting.map(|(server, _)| Box::pin(server.settled())).collect();
            if matches.is_empty() && !connecting.is_empty() {
                select_all(connecting).await;
                continue;
            }
            let mut text = render(matches);
            for (server, state) in states.iter().filter(|(_, state)| state.catalog().is_none()) {
                let _ = write!(text, "\n\nNot searched: {} ({})", server.name, server.describe(state));
            }
            return text;
        }
    }
}

fn matches<'a>(catalog: &'a Catalog, query: &str, terms: &BTreeSet<String>) -> Vec<Match<'a>> {
    let hits = |text: &str| {
        let words = words(text);
        terms.iter().filter(|term| words.iter().any(|word| word.starts_with(term.as_str()))).count()
    };
    let mut found = Vec::new();
    for tool in &catalog.tools {
        let is_named = [&tool.name, &full_name(&tool.server, &tool.name)].iter().any(|name| *name == query.trim());
        let score = NAME_WEIGHT * hits(&tool.name) + hits(&tool.server) + hits(&tool.description);
        found.push(Match { score: if is_named { usize::MAX } else { score }, catalog, tool, resource: None });
        let resources = catalog.resources.iter().filter(|_| tool.action == Action::ReadResource);
        found.extend(resources.map(|line| Match { score: hits(line), catalog, tool, resource: Some(line) }));
    }
    found.retain(|found| found.score > 0 || terms.is_empty());
    found
}

fn render(mut matches: Vec<Match>) -> String {
    if matches.is_empty() {
        return "Nothing matches. Try other words, a server's name, or an empty query.".into();
    }
    matches.sort_by_key(|found| (Reverse(found.score), found.resource.is_some()));
    let (shown, rest) = matches.split_at(matches.len().min(MAX_SHOWN));
    let mut paragraphs = Vec::new();
    for Match { tool, resource, .. } in shown {
        let name = full_name(&tool.server, &tool.name);
        paragraphs.push(match resource {
            Some(resource) => format!("Resource {resource}\nRead it with {name} and its `uri`."),
            None => format!("{name}: {}\nArguments: {}", tool.description, tool.parameters),
        });
    }
    let name = |found: &Match| match found.resource {
        Some(line) => line.split(' ').next().unwrap_or_default().to_owned(),
        None => full_name(&found.tool.server, &found.tool.name),
    };
    if !rest.is_empty() {
        let names: Vec<String> = rest.iter().take(MAX_NAMED).map(name).collect();
        paragraphs.push(format!("{} more; search for one by name: {}", rest.len(), names.join(", ")));
    }
    if let Some(best) = shown.first().filter(|best| !best.catalog.instructions.is_empty()) {
        paragraphs.push(format!("{} says: {}", best.tool.server, best.catalog.instructions));
    }
    paragraphs.join("\n\n")
}

/// The words of `text` in lower case and in the singular, with `camelCase` and `snake_case` taken apart.
fn words(text: &str) -> BTreeSet<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in text.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        after_lower = c.is_lowercase();
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word).to_owned()).collect()
}
