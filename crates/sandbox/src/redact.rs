//! Masking a command's output as it comes, before any of it is shown, cut or saved.

use signoff_secrets::{Secrets, Stream};

pub struct Redactor {
    secrets: Secrets,
    stream: Stream,
}

impl Default for Redactor {
    fn default() -> Self {
        Self::new(Secrets::default())
    }
}

impl Redactor {
    pub fn new(secrets: Secrets) -> Self {
        Self { stream: Stream::new(secrets.clone()), secrets }
    }

    /// The part of the output that is now safe to pass on.
    pub fn push(&mut self, text: &str, is_last: bool) -> String {
        // The command may have written the secret that it now prints.
        self.secrets.refresh();
        self.stream.push(text, is_last)
    }

    /// The letter or two at the end that are held back only because a secret starts with them.
    pub fn release(&mut self) -> String {
        self.stream.release()
    }
}
