//! What is known of hosted models by name: limits, list prices and the parameters that they take.

mod refresh;
mod table;
mod tariff;

pub use refresh::{CATALOGUE_SOURCE, RefreshError, refresh_catalogue};
pub(crate) use table::{Catalogue, Known};
pub(crate) use tariff::Tariff;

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

/// `id` without what gateways, clouds and snapshots add: a vendor or region in front, a date or tag behind, dots for
/// dashes.
fn plain_name(id: &str) -> String {
    let last = id.rsplit('/').next().unwrap_or(id).to_lowercase();
    let tagged = last.split(['@', ':']).next().unwrap_or_default();
    let mut name = tagged;
    // Bedrock's are like `us.anthropic.claude-opus-4-6-v1`.
    while let Some((_, rest)) = name.split_once('.').filter(|(first, _)| !first.contains(|c: char| c.is_ascii_digit()))
    {
        name = rest;
    }
    let name = name.strip_suffix("-v1").filter(|_| name != tagged).unwrap_or(name).replace('.', "-");
    let is_date = |text: &str| {
        let digits = text.split("-v").next().unwrap_or(text).replace('-', "");
        digits.parse::<u32>().is_ok_and(|number| number > 20_000_000)
    };
    let date = name.match_indices("-20").map(|(at, _)| at).find(|&at| is_date(&name[at..]));
    name[..date.unwrap_or(name.len())].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_is_told_under_every_spelling() {
        for id in
            ["claude-haiku-4-5@20251001", "anthropic/claude-haiku-4.5", "us.anthropic.claude-haiku-4-5-20251001-v1:0"]
        {
            assert_eq!(Family::of(id), Family::EarlyClaude, "{id}");
        }
        let families = ["claude-opus-5-6", "gpt-7", "gpt-oss:20b", "qwen3"].map(Family::of);
        assert_eq!(families, [Family::Claude, Family::Gpt, Family::Other, Family::Other]);
    }
}
