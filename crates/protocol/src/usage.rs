//! Tokens and money.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    pub requests: u64,
    /// The whole prompt, its cached part included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub cache_write_tokens: u64,
    /// Reasoning included.
    pub output_tokens: u64,
    /// Null when the price of any request is unknown.
    pub cost_usd: Option<f64>,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.cost_usd = match (self.requests, other.requests) {
            (_, 0) => self.cost_usd,
            (0, _) => other.cost_usd,
            _ => self.cost_usd.zip(other.cost_usd).map(|(a, b)| a + b),
        };
        self.requests += other.requests;
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(other.cache_write_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}

impl Usage {
    /// ` (40% cached)`, or nothing.
    pub(crate) fn cached_text(&self) -> String {
        match self.cached_tokens {
            0 => String::new(),
            cached => format!(" ({}% cached)", cached.saturating_mul(100) / self.input_tokens.max(1)),
        }
    }

    pub fn cost_text(&self) -> String {
        match self.cost_usd {
            Some(cost) if cost > 0.0 && cost < 0.01 => format!("${cost:.4}"),
            Some(cost) => format!("${cost:.2}"),
            None if self.requests == 0 => "$0.00".into(),
            None => "cost unknown".into(),
        }
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} tokens in{}, {} out, {}",
            self.input_tokens,
            self.cached_text(),
            self.output_tokens,
            self.cost_text()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_unknown_price_makes_the_sum_unknown() {
        let priced = Usage { requests: 1, cost_usd: Some(0.25), ..Usage::default() };
        let mut sum = Usage::default();
        sum += priced;
        sum += priced;
        assert_eq!(sum.cost_text(), "$0.50");
        sum += Usage { requests: 1, ..Usage::default() };
        sum += priced;
        assert_eq!(sum.cost_text(), "cost unknown");
    }
}
