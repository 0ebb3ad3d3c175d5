//! Why no model can be used.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error(
        "no model provider found; set ANTHROPIC_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY, DEEPSEEK_API_KEY or \
         GEMINI_API_KEY, or start Ollama (`ollama serve`, then `ollama pull qwen3-coder`), LM Studio, llama.cpp or vLLM"
    )]
    NoProvider,
    #[error(
        "the model `{name}` names no provider; write PROVIDER/NAME with one of {known}, or add a [provider.NAME] table"
    )]
    UnknownProvider { name: String, known: String },
    #[error("{provider} needs a key; set {variable}")]
    MissingKey { provider: String, variable: String },
    #[error("the key for {provider} holds characters that no key has; set {variable} to the key alone")]
    BadKey { provider: String, variable: String },
    #[error("provider.{provider}.base_url is not a URL; set it to one that starts with http:// or https://")]
    BadUrl { provider: String },
    /// A header, or something that a cloud needs, is missing or wrong.
    #[error("{0}")]
    BadSetting(String),
    /// A provider that the user set up cannot say which models it has.
    #[error("{0}")]
    Unavailable(String),
}
