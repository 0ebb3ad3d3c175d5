//! The headers that a provider's requests carry besides our own.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{ApiKey, Env};

/// Anthropic's own clients read it: `Name: value`, one a line.
pub(crate) const ANTHROPIC_HEADERS: &str = "ANTHROPIC_CUSTOM_HEADERS";
/// The HTTP client sets these, and another value would break the request.
const RESERVED: [&str; 4] = ["connection", "content-length", "host", "transfer-encoding"];
const CREDENTIALS: [&str; 4] = ["authorization", "api-key", "x-api-key", "x-goog-api-key"];
/// Gateways ask who is calling. These are no secret, and commands need them.
const PUBLIC_VARIABLES: [&str; 3] = ["USER", "LOGNAME", "HOSTNAME"];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Headers {
    /// By name, in lower case. Each is fit to send.
    pub values: BTreeMap<String, ApiKey>,
    /// What was taken from the environment.
    pub secrets: Vec<ApiKey>,
    /// Why they cannot be sent. It stops only those who use this provider.
    pub problem: Option<String>,
    /// The names that `secrets` may come from.
    pub(crate) variables: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct HeaderName(String);

impl TryFrom<String> for HeaderName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let name = text.to_ascii_lowercase();
        if name.is_empty()
            || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
        {
            return Err("is not a header's name; use letters, digits and `-`");
        }
        if RESERVED.contains(&name.as_str()) { Err("is a header that cannot be set") } else { Ok(Self(name)) }
    }
}

impl Headers {
    /// Whether the user signs in with a header of their own.
    pub fn hold_credentials(&self) -> bool {
        CREDENTIALS.iter().any(|name| self.values.contains_key(*name))
    }

    /// Adds a provider's `headers` table.
    pub(crate) fn add_table(&mut self, provider: &str, table: BTreeMap<HeaderName, String>, env: &Env) {
        for (name, template) in table {
            let setting = format!("provider.{provider}.headers.{}", name.0);
            let expanded = crate::variables::expand(&template, |variable| {
                let value = env.get(variable);
                if !PUBLIC_VARIABLES.contains(&variable) {
                    self.variables.push(variable.to_owned());
                    self.secrets.extend(value.map(ApiKey::new));
                }
                value
            });
            match expanded {
                Ok(value) => self.add(name, &value, &setting),
                Err(variable) => self.refuse(format!("{setting} needs the variable {variable}; set it")),
            }
        }
    }

    /// Adds the value of [`ANTHROPIC_HEADERS`].
    pub(crate) fn add_lines(&mut self, lines: &str) {
        for (number, line) in (1..).zip(lines.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            let place = format!("line {number} of {ANTHROPIC_HEADERS}");
            match line.split_once(':').map(|(name, value)| (HeaderName::try_from(name.trim().to_owned()), value)) {
                Some((Ok(name), value)) => {
                    self.secrets.push(ApiKey::new(value.trim()));
                    self.add(name, value, &place);
                }
                Some((Err(problem), _)) => self.refuse(format!("the name on {place} {problem}")),
                None => self.refuse(format!("{place} is not `Name: value`")),
            }
        }
    }

    fn add(&mut self, HeaderName(name): HeaderName, value: &str, place: &str) {
        if value.trim().bytes().all(|byte| byte.is_ascii_graphic() || b" \t".contains(&byte)) {
            self.values.insert(name, ApiKey::new(value.trim()));
        } else {
            // The value is not repeated, since it may be a secret.
            self.refuse(format!("{place} holds a line break or another character that a header cannot carry"));
        }
    }

    fn refuse(&mut self, problem: String) {
        self.problem.get_or_insert(problem);
    }
}
