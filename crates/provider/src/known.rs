//! What is known of hosted models by name: limits, list prices and the parameters that they take.

use signoff_config::Prices;
use signoff_protocol::Usage;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Family {
    /// From 4.6 on: adaptive thinking, and no temperature.
    Claude,
    /// Thinks only within a budget.
    EarlyClaude,
    /// OpenAI's reasoning models.
    Gpt,
    #[default]
    Other,
}

impl Family {
    pub fn of(id: &str) -> Self {
        let name = plain_name(id);
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let is_early = name.starts_with("claude-3") || ["-4", "-4-0", "-4-1", "-4-5"].iter().any(|v| name.ends_with(v));
        match () {
            () if starts(&["claude-"]) && is_early => Self::EarlyClaude,
            () if starts(&["claude-"]) => Self::Claude,
            () if starts(&["gpt-3", "gpt-4", "gpt-oss"]) => Self::Other,
            () if starts(&["gpt-", "o3", "o4"]) => Self::Gpt,
            () => Self::Other,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Tariff {
    prices: Prices,
    long_prompts: Option<Surcharge>,
}

/// Factors on the prices of a request whose prompt is over `from` tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Surcharge {
    from: u64,
    input: f64,
    output: f64,
}

impl Tariff {
    pub const FREE: Self = Self::flat(Prices { input: 0.0, output: 0.0, cached_input: None, cache_write: None });

    pub const fn flat(prices: Prices) -> Self {
        Self { prices, long_prompts: None }
    }

    /// In US dollars, for one request.
    pub fn cost(&self, usage: &Usage) -> f64 {
        let Prices { input, output, cached_input, cache_write } = self.prices;
        let fresh = usage.input_tokens.saturating_sub(usage.cached_tokens).saturating_sub(usage.cache_write_tokens);
        let prompt = fresh as f64 * input
            + usage.cached_tokens as f64 * cached_input.unwrap_or(input)
            + usage.cache_write_tokens as f64 * cache_write.unwrap_or(input);
        let surcharge = self.long_prompts.filter(|surcharge| usage.input_tokens > surcharge.from);
        let (input_factor, output_factor) = surcharge.map_or((1.0, 1.0), |more| (more.input, more.output));
        (prompt * input_factor + usage.output_tokens as f64 * output * output_factor) / 1e6
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Known {
    name: &'static str,
    pub window: u64,
    pub max_output: Option<u64>,
    pub tariff: Option<Tariff>,
}

impl Known {
    pub fn named(id: &str) -> Option<&'static Self> {
        let name = plain_name(id);
        KNOWN.iter().find(|known| known.name == name)
    }

    /// Dollars for a million tokens. Both vendors that charge for writing the cache ask a quarter more than for input.
    const fn priced(self, input: f64, cached_input: f64, output: f64, long_prompts: Option<Surcharge>) -> Self {
        let prices = Prices { input, output, cached_input: Some(cached_input), cache_write: Some(input * 1.25) };
        Self { tariff: Some(Tariff { prices, long_prompts }), ..self }
    }
}

const fn model(name: &'static str, window: u64, max_output: Option<u64>) -> Known {
    Known { name, window, max_output, tariff: None }
}

const MILLION: u64 = 1_000_000;
const LONG: Option<u64> = Some(128_000);
const LONG_GPT: Option<Surcharge> = Some(Surcharge { from: 272_000, input: 2.0, output: 1.5 });
const LONG_HAIKU: Option<Surcharge> = Some(Surcharge { from: 100_000, input: 5.0, output: 5.0 });

/// As of December 2026. DeepSeek's prices follow the clock, so they are left unknown.
const KNOWN: &[Known] = &[
    model("claude-fable-5-2", MILLION, LONG).priced(8.0, 0.2, 40.0, None),
    model("claude-fable-5-1", MILLION, LONG).priced(10.0, 0.25, 50.0, None),
    model("claude-fable-5", MILLION, LONG).priced(10.0, 1.0, 50.0, None),
    model("claude-opus-5-5", MILLION, LONG).priced(4.0, 0.2, 20.0, None),
    model("claude-opus-5", MILLION, LONG).priced(5.0, 0.5, 25.0, None),
    model("claude-opus-4-8", MILLION, LONG).priced(5.0, 0.5, 25.0, None),
    model("claude-opus-4-7", MILLION, LONG).priced(5.0, 0.5, 25.0, None),
    model("claude-opus-4-6", MILLION, LONG).priced(5.0, 0.5, 25.0, None),
    model("claude-opus-4-5", 200_000, Some(64_000)).priced(5.0, 0.5, 25.0, None),
    model("claude-sonnet-5-5", MILLION, LONG).priced(2.0, 0.1, 10.0, None),
    model("claude-sonnet-5", MILLION, LONG).priced(2.0, 0.2, 10.0, None),
    model("claude-sonnet-4-6", MILLION, LONG).priced(3.0, 0.3, 15.0, None),
    model("claude-sonnet-4-5", 200_000, Some(64_000)).priced(3.0, 0.3, 15.0, None),
    model("claude-haiku-5-5", MILLION, LONG).priced(0.1, 0.01, 0.5, LONG_HAIKU),
    model("claude-haiku-4-5", 200_000, Some(64_000)).priced(1.0, 0.1, 5.0, None),
    model("gpt-6-3-astra", 1_050_000, LONG).priced(8.0, 0.4, 40.0, LONG_GPT),
    model("gpt-6-2-astra", 1_050_000, LONG).priced(8.0, 0.4, 40.0, LONG_GPT),
    model("gpt-6-astra", 1_050_000, LONG).priced(10.0, 1.0, 50.0, LONG_GPT),
    model("gpt-6-2-sol", 1_050_000, LONG).priced(2.0, 0.1, 10.0, LONG_GPT),
    model("gpt-6-1-sol", 1_050_000, LONG).priced(2.0, 0.1, 10.0, LONG_GPT),
    model("gpt-6-sol", 1_050_000, LONG).priced(2.0, 0.2, 10.0, LONG_GPT),
    model("gpt-6-1-terra", 1_050_000, LONG).priced(1.0, 0.05, 5.0, LONG_GPT),
    model("gpt-6-luna", 1_050_000, LONG).priced(0.1, 0.01, 0.5, LONG_GPT),
    model("gpt-5-6-sol", 1_050_000, LONG).priced(4.0, 0.4, 20.0, LONG_GPT),
    model("gpt-5-6-terra", 1_050_000, LONG).priced(2.0, 0.2, 12.0, LONG_GPT),
    model("gpt-5-6-luna", 1_050_000, LONG).priced(0.2, 0.02, 1.2, LONG_GPT),
    model("gpt-5-5", MILLION, LONG).priced(5.0, 0.5, 30.0, LONG_GPT),
    model("gpt-5-4", 1_050_000, LONG).priced(2.5, 0.25, 15.0, LONG_GPT),
    model("gpt-5-4-mini", 400_000, LONG).priced(0.75, 0.075, 4.5, None),
    model("gpt-5-2", 400_000, LONG).priced(1.75, 0.175, 14.0, None),
    model("deepseek-v4-pro", MILLION, None),
    model("deepseek-v4-flash", MILLION, None),
    model("deepseek-flash", MILLION, None),
    model("gemini-3-8-flash", MILLION, None),
    model("gemini-3-7-flash", MILLION, None),
    model("gemini-3-5-flash", MILLION, None).priced(1.5, 0.15, 9.0, None),
];

/// The model to start with at a built-in provider.
pub(crate) fn suggested_model(provider: &str) -> Option<&'static str> {
    match provider {
        "anthropic" => Some("claude-opus-5-5"),
        "openai" => Some("gpt-6.2-sol"),
        "openrouter" => Some("anthropic/claude-opus-5.5"),
        "deepseek" => Some("deepseek-v4-pro"),
        "gemini" => Some("gemini-3.8-flash"),
        "ollama" => Some("qwen3-coder"),
        _ => None,
    }
}

/// `id` without what gateways and snapshots add: a vendor in front, a date behind, dots for dashes.
fn plain_name(id: &str) -> String {
    let name = id.rsplit('/').next().unwrap_or(id).replace('.', "-");
    let is_date = |text: &str| text.replace('-', "").parse::<u32>().is_ok_and(|number| number > 20_000_000);
    let date = name.match_indices("-20").map(|(at, _)| at).find(|&at| is_date(&name[at..]));
    name[..date.unwrap_or(name.len())].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_known_under_every_spelling_but_a_relative_is_not() {
        for id in ["claude-haiku-4-5-20251001", "anthropic/claude-haiku-4.5"] {
            assert_eq!((Known::named(id).unwrap().window, Family::of(id)), (200_000, Family::EarlyClaude));
        }
        assert_eq!(Known::named("gpt-5.4-2026-03-05").unwrap().name, "gpt-5-4");
        assert!(Known::named("gpt-5.4-pro").is_none() && Known::named("claude-opus-5-6").is_none());
        let families = ["claude-opus-5-6", "gpt-7", "gpt-oss:20b", "qwen3"].map(Family::of);
        assert_eq!(families, [Family::Claude, Family::Gpt, Family::Other, Family::Other]);
    }

    #[test]
    fn cost_counts_the_cache_and_long_prompts() {
        let cost = |id, input_tokens, cached_tokens, cache_write_tokens| {
            let usage =
                Usage { input_tokens, cached_tokens, cache_write_tokens, output_tokens: 1000, ..Usage::default() };
            format!("{:.4}", Known::named(id).unwrap().tariff.unwrap().cost(&usage))
        };
        assert_eq!(cost("claude-sonnet-4-6", 100_000, 80_000, 10_000), "0.1065");
        assert_eq!(cost("gpt-6-sol", 272_000, 0, 0), "0.5540");
        assert_eq!(cost("gpt-6-sol", 300_000, 0, 0), "1.2150");
    }
}
