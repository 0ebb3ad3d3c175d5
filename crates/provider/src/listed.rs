//! An entry of a server's list of models.

use serde_json::Value;

/// A model as its server describes it. Most servers say little.
#[derive(Debug, Clone, Default)]
pub(crate) struct Listed {
    pub id: String,
    pub window: Option<u64>,
    pub max_output: Option<u64>,
    pub tools: Option<bool>,
    pub images: Option<bool>,
    pub thinks: Option<bool>,
    pub(crate) by_llama_cpp: bool,
}

impl Listed {
    pub fn named(id: &str) -> Self {
        Self { id: id.to_owned(), ..Self::default() }
    }

    /// Ollama lists a model with its tag, and takes the default one as read.
    pub(crate) fn answers_to(&self, id: &str) -> bool {
        self.id == id || self.id.strip_suffix(":latest") == Some(id)
    }

    /// An entry of any server's list. Their fields do not clash.
    pub(crate) fn read(entry: &Value) -> Option<Self> {
        let id = ["id", "key", "name"].iter().find_map(|field| entry[field].as_str())?;
        let number = |paths: &[&str]| paths.iter().find_map(|path| entry.pointer(path)?.as_u64().filter(|&n| n > 0));
        let flag = |paths: &[&str]| paths.iter().find_map(|path| entry.pointer(path)?.as_bool());
        Some(Self {
            window: number(&[
                "/max_input_tokens",
                "/inputTokenLimit",
                "/context_length",
                "/max_model_len",
                "/meta/n_ctx",
                "/loaded_instances/0/config/context_length",
                "/max_context_length",
            ]),
            max_output: number(&["/max_tokens", "/top_provider/max_completion_tokens", "/outputTokenLimit"]),
            tools: holds(&entry["supported_parameters"], "tools"),
            images: holds(&entry["architecture"]["input_modalities"], "image").or(flag(&["/capabilities/vision"])),
            by_llama_cpp: entry["owned_by"] == "llamacpp",
            ..Self::named(id.strip_prefix("models/").unwrap_or(id))
        })
    }
}

/// Nothing, if there is no such list.
pub(crate) fn holds(list: &Value, word: &str) -> Option<bool> {
    list.as_array().map(|list| list.iter().any(|item| item == word))
}
