//! What a request costs.

use signoff_config::Prices;
use signoff_protocol::Usage;

/// What Anthropic and OpenAI ask for a web search, in US dollars.
const USUAL_SEARCH_PRICE: f64 = 0.01;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Tariff {
    pub(super) prices: Prices,
    /// The prices of a request whose prompt is over so many tokens.
    pub(super) long_prompts: Option<(u64, Prices)>,
    pub(super) search_price: Option<f64>,
}

impl Tariff {
    pub const FREE: Self = Self::flat(Prices { input: 0.0, output: 0.0, cached_input: None, cache_write: None });

    pub const fn flat(prices: Prices) -> Self {
        Self { prices, long_prompts: None, search_price: None }
    }

    pub fn cost_of_searches(&self, count: u64) -> f64 {
        count as f64 * self.search_price.unwrap_or(USUAL_SEARCH_PRICE)
    }

    /// In US dollars, for one request.
    pub fn cost(&self, usage: &Usage) -> f64 {
        let raised = self.long_prompts.filter(|(from, _)| usage.input_tokens > *from);
        let Prices { input, output, cached_input, cache_write } = raised.map_or(self.prices, |(_, prices)| prices);
        let fresh = usage.input_tokens.saturating_sub(usage.cached_tokens).saturating_sub(usage.cache_write_tokens);
        let prompt = fresh as f64 * input
            + usage.cached_tokens as f64 * cached_input.unwrap_or(input)
            + usage.cache_write_tokens as f64 * cache_write.unwrap_or(input);
        (prompt + usage.output_tokens as f64 * output) / 1e6
    }
}
