//! A word of a command, without its quoting.

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Word {
    /// Without quotes. Expansions stay as they were written.
    pub text: String,
    /// Its value is only known when it runs.
    pub computed: bool,
    /// The shell replaces it with matching file names.
    pub glob: bool,
}

impl Word {
    pub fn literal(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    pub fn unknown(text: &str) -> Self {
        Self { computed: true, ..Self::literal(text) }
    }

    pub fn is_literal(&self) -> bool {
        !self.computed && !self.glob
    }

    pub fn file_name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    pub fn is_option(&self) -> bool {
        self.text.len() > 1 && self.text.starts_with('-')
    }

    /// Whether it is a cluster of short options that holds one of `letters`.
    pub fn has_short(&self, letters: &str) -> bool {
        self.is_option() && !self.text.starts_with("--") && self.text.contains(|c| letters.contains(c))
    }

    /// Whether it is the long option `name`, or one of the abbreviations that most programs accept.
    pub fn is_long(&self, name: &str) -> bool {
        let given = self.text.strip_prefix("--").and_then(|rest| rest.split('=').next());
        given.is_some_and(|given| !given.is_empty() && name.starts_with(given))
    }
}
