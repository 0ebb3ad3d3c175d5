//! Searching the web, by a request of its own that gives the model its service's search tool.

mod engines;

use std::collections::HashSet;
use std::fmt::Write;

use bytes::Bytes;
use serde_json::Value;
use signoff_config::Dialect;
use signoff_protocol::{ErrorCode, Part, Usage};

use self::engines::{Engine, Found};
use super::{Attempt, Inner, Model};
use crate::fault::Fault;
use crate::known::Family;
use crate::profile::Service;
use crate::{Failure, Reply, retry};

/// Room for reasoning and a page of text.
const MAX_OUTPUT: u64 = 16_384;
/// Few, since the model can go on without a search.
const MAX_RETRIES: usize = 2;
/// A search can turn up hundreds.
const MAX_SOURCES: usize = 20;

impl Model {
    pub fn can_search(&self) -> bool {
        self.search_engine().is_some()
    }

    /// The reply's text is the answer, followed by its sources. Its cost includes the searches.
    pub async fn search(&self, query: &str) -> Result<Reply, Failure> {
        let failure = |fault, usage| self.failure(fault, Attempt { usage, ..Attempt::default() });
        let engine = self.search_engine().ok_or_else(|| Fault::new(ErrorCode::Provider, "cannot search the web"));
        let engine = engine.map_err(|fault| failure(fault, Usage::default()))?;
        let reply = self.ask_engine(engine, query).await.map_err(|fault| failure(fault, Usage::default()))?;

        let profile = &self.0.profile;
        let found = engine.read(&profile.id, &reply);
        let listed = profile.tariff.map(|tariff| tariff.cost(&found.usage) + tariff.cost_of_searches(found.searches));
        let usage = Usage { cost_usd: found.usage.cost_usd.or(listed), ..found.usage };
        let text = report(found).map_err(|problem| failure(Fault::new(ErrorCode::Provider, problem), usage))?;
        Ok(Reply { parts: vec![Part::text(text)], usage })
    }

    /// Other servers speak these dialects too, and have no such tool.
    fn search_engine(&self) -> Option<Engine> {
        let Inner { endpoint, profile, .. } = &*self.0;
        let is = |name: &str, host: &str| endpoint.provider.name == name || endpoint.provider.base_url.contains(host);
        let is_gpt = profile.family == Family::Gpt || ["gpt-4o", "gpt-4.1"].iter().any(|it| profile.id.starts_with(it));
        let is_claude = matches!(profile.family, Family::Claude | Family::EarlyClaude);
        match profile.dialect {
            Dialect::Anthropic if is_claude && is("anthropic", "//api.anthropic.com") => Some(Engine::Anthropic),
            Dialect::Responses if is_gpt && is("openai", "api.openai.com") => Some(Engine::OpenAi),
            Dialect::Chat if profile.service == Service::OpenRouter => Some(Engine::OpenRouter),
            Dialect::Gemini if profile.id.starts_with("gemini") => Some(Engine::Gemini),
            _ => None,
        }
    }

    async fn ask_engine(&self, engine: Engine, query: &str) -> Result<Value, Fault> {
        let Inner { endpoint, profile, .. } = &*self.0;
        let body = Bytes::from(engine.body(&profile.id, query, profile.max_output.min(MAX_OUTPUT)).to_string());
        let mut pauses = retry::pauses().take(MAX_RETRIES);
        loop {
            let fault = match endpoint.ask_whole(&profile.id, body.clone()).await {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            let pause = pauses.next().filter(|_| fault.is_transient).map(|pause| fault.wait.unwrap_or(pause));
            tokio::time::sleep(pause.filter(|pause| *pause <= retry::MAX_WAIT).ok_or(fault)?).await;
        }
    }
}

/// The error ends a sentence that starts with the model.
fn report(Found { answer, cited, seen, problem, is_cut, .. }: Found) -> Result<String, String> {
    let mut addresses = HashSet::new();
    let sources = cited.into_iter().chain(seen).filter(|(_, address)| addresses.insert(address.clone()));
    let sources: Vec<_> = sources.take(MAX_SOURCES).collect();
    if sources.is_empty() && (problem.is_some() || answer.trim().is_empty()) {
        return Err(format!("could not search: {}", problem.as_deref().unwrap_or("its answer was empty")));
    }
    let mut text = answer.trim().to_owned();
    if is_cut {
        text += "\n[The answer was cut short.]";
    }
    text += if sources.is_empty() { "\n\nNo source was found, so this is unverified." } else { "\n\nSources:" };
    for (title, address) in sources {
        let _ = write!(text, "\n- {}", format!("{title} {address}").trim());
    }
    Ok(text.trim_start().to_owned())
}
