//! One model's limits and abilities: from the settings, else its server, else the catalogue, else a default.

pub(crate) mod quirks;

use signoff_config::{Dialect, Provider};

use self::quirks::Quirks;
use crate::known::{Family, Known, Tariff};
use crate::listed::Listed;

/// What most current models offer.
const DEFAULT_WINDOW: u64 = 128_000;
/// Ollama allocates memory for the whole window, and advises 64,000 tokens for agents.
pub(crate) const OLLAMA_WINDOW: u64 = 65_536;
/// Room for reasoning and a long file, and within what nearly every server accepts.
const DEFAULT_OUTPUT: u64 = 16_384;
/// Many servers count the output limit against the window, so a limit that we choose takes only a quarter of it.
const WINDOW_PER_OUTPUT: u64 = 4;

#[derive(Debug, Clone, Default)]
pub(crate) struct Profile {
    /// `PROVIDER/NAME`.
    pub name: String,
    /// The name on the wire.
    pub id: String,
    pub dialect: Dialect,
    pub family: Family,
    pub service: Service,
    pub window: u64,
    pub max_output: u64,
    pub takes_tools: bool,
    pub takes_images: bool,
    pub effort: Option<String>,
    pub tariff: Option<Tariff>,
    pub quirks: Quirks,
}

/// Services whose Chat dialect needs more than the common one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Service {
    OpenRouter,
    DeepSeek,
    #[default]
    Other,
}

impl Profile {
    /// `is_free`: the model runs on this machine.
    pub fn new(provider: &Provider, listed: Listed, known: Option<Known>, effort: Option<&str>, is_free: bool) -> Self {
        let default_window = if provider.dialect == Dialect::Ollama { OLLAMA_WINDOW } else { DEFAULT_WINDOW };
        let window = provider.num_ctx.or(listed.window).or(known.map(|known| known.window)).unwrap_or(default_window);
        let ceiling = listed.max_output.or(known.and_then(|known| known.max_output)).unwrap_or(DEFAULT_OUTPUT);
        let is = |service: &str| provider.name == service || provider.base_url.contains(service);
        let service = match () {
            () if is("openrouter") => Service::OpenRouter,
            () if is("deepseek") => Service::DeepSeek,
            () => Service::Other,
        };
        let list_price = if is_free { Some(Tariff::FREE) } else { known.and_then(|known| known.tariff) };
        Self {
            name: format!("{}/{}", provider.name, listed.id),
            dialect: provider.dialect,
            family: Family::of(&listed.id),
            service,
            window,
            max_output: provider.max_output_tokens.unwrap_or(ceiling.min(window.div_ceil(WINDOW_PER_OUTPUT))),
            takes_tools: listed.tools.unwrap_or(true),
            takes_images: listed
                .images
                .or(known.and_then(|known| known.images))
                .unwrap_or(service != Service::DeepSeek),
            effort: effort
                .filter(|_| listed.thinks.or(known.and_then(|known| known.thinks)) != Some(false))
                .map(str::to_owned),
            tariff: provider.prices.map(Tariff::flat).or(list_price),
            quirks: Quirks::known(&provider.base_url, &listed.id),
            id: listed.id,
        }
    }
}
