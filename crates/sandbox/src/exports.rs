//! The variables that the user's settings and hooks give to commands. The sandbox itself never reads them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::environment::Variables;

/// Lists of options, which the sandbox adds to and does not replace.
const OPTION_LISTS: [&str; 2] = ["JAVA_TOOL_OPTIONS", "PYTEST_ADDOPTS"];

/// Clones share them. A variable with no value is taken away. Whoever sets them leaves out the withheld ones.
#[derive(Clone, Default)]
pub struct Exports(Arc<Mutex<BTreeMap<String, Option<String>>>>);

impl Exports {
    /// Applies from the next command on.
    pub fn set(&self, name: String, value: Option<String>) {
        self.0.lock().insert(name, value);
    }

    pub fn current(&self) -> BTreeMap<String, Option<String>> {
        self.0.lock().clone()
    }

    /// Sets these, and then the sandbox's `own`, which win.
    pub(crate) fn apply(&self, command: &mut Command, own: &Variables) {
        let exported = self.current();
        for (name, value) in &exported {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        for (name, value) in own {
            let list = name.to_str().filter(|name| OPTION_LISTS.contains(name));
            let users = list.and_then(|name| exported.get(name)?.as_ref());
            let mut whole = OsString::from(users.map(|options| format!("{options} ")).unwrap_or_default());
            whole.push(value);
            command.env(name, whole);
        }
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for Exports {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        let variables = pairs.into_iter().map(|(name, value)| (name.to_owned(), Some(value.to_owned())));
        Self(Arc::new(Mutex::new(variables.collect())))
    }
}
