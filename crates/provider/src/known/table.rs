//! The catalogue of hosted models: the one that is shipped, and the one that the user may have refreshed.
//!
//! Each is text with a line for each offer of a model: its plain name, its vendor, its id there, and its [`Facts`] as a
//! JSON array. A look-up parses one line.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use signoff_config::{Dirs, Prices, Provider};

use super::{Tariff, plain_name};

const SHIPPED: &str = include_str!("models.tsv");

/// A copy that another version refreshed may be older than the shipped one, so this line names the version.
pub(super) const HEADER: &str = concat!(
    "# Made by Signoff ",
    env!("CARGO_PKG_VERSION"),
    " from LiteLLM's list of models: copyright (c) 2023 Berri AI, MIT licence.\n"
);

pub(super) struct Vendor {
    pub name: &'static str,
    /// What its `litellm_provider` values start with.
    pub listed_as: &'static str,
    /// What a provider's address holds if it is this vendor's.
    host: &'static str,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Its models cost about the same through any gateway.
    Maker,
    /// Anybody may run its models, at any price.
    OpenMaker,
    /// What it says of a model holds only there.
    Host,
}

const fn vendor(name: &'static str, listed_as: &'static str, host: &'static str, role: Role) -> Vendor {
    Vendor { name, listed_as, host, role }
}

pub(super) const VENDORS: [Vendor; 17] = [
    vendor("anthropic", "anthropic", "api.anthropic.com", Role::Maker),
    vendor("openai", "openai", "api.openai.com", Role::Maker),
    vendor("gemini", "gemini", "generativelanguage.googleapis.com", Role::Maker),
    vendor("xai", "xai", "api.x.ai", Role::Maker),
    vendor("deepseek", "deepseek", "api.deepseek.com", Role::OpenMaker),
    vendor("mistral", "mistral", "api.mistral.ai", Role::OpenMaker),
    vendor("moonshot", "moonshot", "api.moonshot.", Role::OpenMaker),
    vendor("zai", "zai", "api.z.ai", Role::OpenMaker),
    vendor("minimax", "minimax", "api.minimax.", Role::OpenMaker),
    vendor("bedrock", "bedrock", "//bedrock-", Role::Host),
    vendor("vertex", "vertex_ai", "aiplatform.", Role::Host),
    vendor("azure", "azure", ".azure.com", Role::Host),
    vendor("groq", "groq", "api.groq.com", Role::Host),
    vendor("cerebras", "cerebras", "api.cerebras.ai", Role::Host),
    vendor("together", "together_ai", "api.together.", Role::Host),
    vendor("fireworks", "fireworks_ai", "api.fireworks.ai", Role::Host),
    vendor("dashscope", "dashscope", "//dashscope", Role::Host),
];

/// US dollars for a million tokens: input, output, cached input, and writing the cache.
pub(super) type Rates = (f64, f64, Option<f64>, Option<f64>);

/// Tokens of input and of output; whether it takes images, and reasons; its rates, and those of prompts over so many
/// tokens; and US dollars for a web search.
#[derive(Serialize, Deserialize)]
pub(super) struct Facts(
    pub u64,
    pub Option<u64>,
    pub Option<bool>,
    pub Option<bool>,
    pub Option<Rates>,
    pub Option<(u64, Rates)>,
    pub Option<f64>,
);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Known {
    pub window: u64,
    pub max_output: Option<u64>,
    pub images: Option<bool>,
    pub thinks: Option<bool>,
    pub tariff: Option<Tariff>,
}

#[derive(Default)]
pub(crate) struct Catalogue {
    refreshed: String,
}

impl Catalogue {
    /// A refreshed copy that cannot be read is as none.
    pub fn open(dirs: &Dirs) -> Self {
        Self { refreshed: std::fs::read_to_string(Self::path(dirs)).unwrap_or_default() }
    }

    pub(super) fn path(dirs: &Dirs) -> PathBuf {
        dirs.state.join("models.tsv")
    }

    /// The model as this provider offers it, or else as its maker does.
    pub fn find(&self, provider: &Provider, id: &str) -> Option<Known> {
        let by_address = VENDORS.iter().find(|vendor| provider.base_url.contains(vendor.host));
        let own = by_address.or_else(|| VENDORS.iter().find(|vendor| provider.name == vendor.name));
        let mut texts = [self.refreshed.as_str(), SHIPPED];
        if !self.refreshed.starts_with(HEADER) {
            texts.reverse();
        }
        let key = format!("\n{}\t", plain_name(id));
        let offers = texts.map(|text| offers(text, &key));
        let at = |vendor: &Vendor| offers.iter().find_map(|offers| best(offers, vendor, id));
        own.and_then(at).or_else(|| {
            let mut makers = VENDORS.iter().filter(|vendor| vendor.role != Role::Host);
            makers.find_map(|maker| {
                at(maker).map(|known| Known { tariff: known.tariff.filter(|_| maker.role == Role::Maker), ..known })
            })
        })
    }
}

struct Offer<'a> {
    vendor: &'a str,
    id: &'a str,
    facts: &'a str,
}

/// The lines that start with `key`, which stand together.
fn offers<'a>(text: &'a str, key: &str) -> Vec<Offer<'a>> {
    let from_first = text.find(key).map_or("", |at| &text[at + 1..]);
    let offer = |line: &'a str| {
        let mut fields = line.strip_prefix(&key[1..])?.split('\t');
        Some(Offer { vendor: fields.next()?, id: fields.next()?, facts: fields.next()? })
    };
    from_first.lines().map_while(offer).collect()
}

/// The vendor's offer under this very id, or else its first, which has the shortest.
fn best(offers: &[Offer], vendor: &Vendor, id: &str) -> Option<Known> {
    let mut own = offers.iter().filter(|offer| offer.vendor == vendor.name);
    let id = id.rsplit('/').next().unwrap_or(id);
    let offer = own.clone().find(|offer| offer.id == id).or_else(|| own.next())?;
    let Facts(window, max_output, images, thinks, rates, long, search_price) =
        serde_json::from_str(offer.facts).ok()?;
    let prices =
        |(input, output, cached_input, cache_write): Rates| Prices { input, output, cached_input, cache_write };
    let long_prompts = long.map(|(from, rates)| (from, prices(rates)));
    let tariff = rates.map(|rates| Tariff { prices: prices(rates), long_prompts, search_price });
    Some(Known { window, max_output, images, thinks, tariff })
}

#[cfg(test)]
mod tests {
    use signoff_protocol::Usage;

    use super::*;

    fn find(provider: &str, id: &str) -> Option<Known> {
        Catalogue::default().find(&Provider { name: provider.into(), ..Provider::default() }, id)
    }

    #[test]
    fn a_model_is_known_under_every_spelling_but_a_relative_is_not() {
        for (provider, id) in [
            ("anthropic", "claude-haiku-4-5-20251001"),
            ("openrouter", "anthropic/claude-haiku-4.5"),
            ("bedrock", "eu.anthropic.claude-haiku-4-5-20251001-v1:0"),
            ("gateway", "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-haiku-4-5-20251001-v1:0"),
            ("vertex", "claude-haiku-4-5@20251001"),
            ("azure", "claude-haiku-4-5"),
        ] {
            assert_eq!(find(provider, id).map(|known| known.window), Some(200_000), "{id}");
        }
        assert!(find("anthropic", "claude-haiku-4").is_none() && find("anthropic", "").is_none());
    }

    #[test]
    fn cost_counts_the_cache_long_prompts_and_the_vendor() {
        let cost = |provider, id, input_tokens, cached_tokens, cache_write_tokens| {
            let usage =
                Usage { input_tokens, cached_tokens, cache_write_tokens, output_tokens: 1000, ..Usage::default() };
            format!("{:.4}", find(provider, id).unwrap().tariff.unwrap().cost(&usage))
        };
        assert_eq!(cost("gateway", "claude-sonnet-4-6", 100_000, 80_000, 10_000), "0.1065");
        assert_eq!(cost("openai", "gpt-6-sol", 272_000, 0, 0), "0.5540");
        assert_eq!(cost("openai", "gpt-6-sol", 300_000, 0, 0), "1.2150");
        assert_eq!(cost("bedrock", "global.anthropic.claude-opus-5-5", 100_000, 0, 0), "0.4200");
        assert_eq!(cost("bedrock", "us.anthropic.claude-opus-5-5", 100_000, 0, 0), "0.4620");
        assert!(find("gateway", "deepseek-v4-pro").unwrap().tariff.is_none());
    }
}
