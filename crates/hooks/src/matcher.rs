//! A hook's `matcher`: everything, a list of exact names, or a regular expression.

use fancy_regex::Regex;
use signoff_config::Hook;
use signoff_protocol::common_names;

use crate::Occasion;

pub(crate) enum Matcher {
    Everything,
    Names(Vec<String>),
    /// One written for another agent is tried on the common name alone, or `^(?!Read)` would match `read_file`.
    Pattern {
        regex: Regex,
        knows_own_names: bool,
    },
}

impl Matcher {
    pub fn of(hook: &Hook) -> Result<Self, Error> {
        let text = hook.matcher.as_deref().unwrap_or_default().trim();
        if matches!(text, "" | "*") {
            return Ok(Self::Everything);
        }
        if hook.pattern().is_none() {
            return Ok(Self::Names(text.split([',', '|']).map(|name| name.trim().to_owned()).collect()));
        }
        let faulty = |cause: fancy_regex::Error| Error {
            origin: hook.origin.clone(),
            matcher: text.to_owned(),
            cause: cause.to_string(),
        };
        Ok(Self::Pattern { regex: Regex::new(text).map_err(faulty)?, knows_own_names: !hook.from_claude })
    }

    pub fn accepts(&self, occasion: Occasion<'_>) -> bool {
        let Some(subject) = occasion.subject() else { return true };
        let own = occasion.call().map_or(subject, |call| call.tool);
        match self {
            Self::Everything => true,
            Self::Names(names) => names.iter().any(|name| name == own || common_names(own).contains(&name.as_str())),
            Self::Pattern { regex, knows_own_names } => {
                // Should the search give up, the hook runs.
                let finds = |name| regex.is_match(name).unwrap_or(true);
                finds(subject) || (*knows_own_names && finds(own))
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{origin}: the matcher {matcher:?} is neither a list of names nor a regular expression: {cause}")]
pub struct Error {
    origin: String,
    matcher: String,
    cause: String,
}
