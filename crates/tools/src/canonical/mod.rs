//! From a call as the model wrote it to the one call that it means.
//!
//! Models are trained on other agents' tools and are loose with JSON. Where the meaning is clear, the call is put into
//! Signoff's own terms, so that the gate, hooks and the log never see how it was spelt. What is not clear stays as it
//! was, and the tool's parser then refuses it.

mod conform;
mod example;
mod files;
mod names;
mod others;
mod shell;
mod words;

use serde_json::{Map, Value};
use signoff_workspace::Workspace;

use self::conform::{Conformer, Owner};
pub use self::example::correct_call;
pub use self::names::{built_in_name, own_name};

/// Keys under which a model may wrap all of its arguments once more.
const WRAPPERS: [&str; 6] = ["arguments", "parameters", "params", "properties", "args", "input"];

/// What tells a real name from a way of saying "none".
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub workspace: &'a Workspace,
    /// The user's custom agents.
    pub agents: &'a [&'a str],
}

impl Surroundings<'_> {
    fn has_file(&self, path: &str) -> bool {
        self.workspace.has(&self.workspace.resolve(path))
    }
}

#[derive(Debug, Default)]
pub struct Canonical {
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// Arguments that are known from other agents and have no effect here. The result names them.
    pub unused: Vec<String>,
    /// What has no clear meaning.
    pub problems: Vec<String>,
}

impl Canonical {
    /// `schema_of` gives the schema of a built-in tool. The arguments of any other tool are left as they are.
    pub fn of(name: &str, arguments: Value, schema_of: impl Fn(&str) -> Option<Value>, around: Surroundings) -> Self {
        let mut call = Self { tool: own_name(name).to_owned(), ..Self::default() };
        let schema = schema_of(&call.tool);
        call.take_arguments(arguments, schema.as_ref());
        if schema.is_none() {
            return call;
        }
        let called = names::without_namespace(name);
        match call.tool.as_str() {
            "read_file" => files::read(&mut call),
            "list_files" => files::list(&mut call),
            "grep" => files::grep(&mut call, called),
            "edit_file" | "multi_edit" => files::edit(&mut call),
            "run_shell" => shell::run(&mut call, called, around),
            _ => others::translate(&mut call, around),
        }
        if let Some(schema) = schema_of(&call.tool) {
            call.conform(&schema, Owner::Signoff(around));
        }
        others::complete(&mut call, around);
        call
    }

    /// For a tool that somebody else has defined, whose words and values only that server can judge.
    pub fn fit_to_server(&mut self, schema: &Value) {
        self.conform(schema, Owner::Server);
    }

    fn conform(&mut self, schema: &Value, owner: Owner<'_>) {
        let mut conformer = Conformer { owner, root: schema, unused: &mut self.unused, problems: &mut self.problems };
        conformer.object(&mut self.arguments, schema);
    }

    fn take_arguments(&mut self, arguments: Value, schema: Option<&Value>) {
        let is_wrapper =
            |key: &str| WRAPPERS.contains(&key) && schema.is_some_and(|schema| schema["properties"].get(key).is_none());
        match arguments {
            Value::Object(mut fields) if fields.len() == 1 && fields.keys().all(|key| is_wrapper(key)) => {
                match fields.values().next().and_then(conform::as_object) {
                    Some(inner) => self.arguments = inner,
                    None => std::mem::swap(&mut self.arguments, &mut fields),
                }
            }
            Value::Object(fields) => self.arguments = fields,
            Value::String(patch) if self.tool == "apply_patch" && !patch.trim_start().starts_with('{') => {
                self.set("input", patch);
            }
            nothing if conform::says_nothing(&nothing) => {}
            other => match conform::as_object(&other) {
                Some(fields) => self.arguments = fields,
                None => self.problems.push("the arguments must be a JSON object".into()),
            },
        }
    }

    /// The first argument that goes by one of `names` in any spelling, and says something.
    fn key_of(&self, names: &[&str]) -> Option<String> {
        let is_meant = |key: &str| names.iter().any(|name| words::is_same(name, key));
        let found = self.arguments.iter().find(|(key, value)| is_meant(key) && !conform::says_nothing(value));
        found.map(|(key, _)| key.clone())
    }

    fn get(&self, names: &[&str]) -> Option<&Value> {
        self.arguments.get(&self.key_of(names)?)
    }

    /// Takes an argument out if `read` understands it. Otherwise it stays, and is refused by its name.
    fn take<T>(&mut self, names: &[&str], read: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        let key = self.key_of(names)?;
        let value = read(&self.arguments[&key])?;
        self.arguments.shift_remove(&key);
        Some(value)
    }

    /// An argument that was given another value stays as it is, and the call is unclear.
    fn set(&mut self, name: &str, value: impl Into<Value>) {
        let value = value.into();
        match self.arguments.get(name).filter(|given| !conform::says_nothing(given)) {
            Some(given) if *given != value => self.problems.push(format!("`{name}` is given twice, in two ways")),
            _ => _ = self.arguments.insert(name.to_owned(), value),
        }
    }

    fn rename(&mut self, names: &[&str], own: &str) {
        if let Some(value) = self.take(names, |value| Some(value.clone())) {
            self.set(own, value);
        }
    }

    fn leave_unused(&mut self, names: &[&str]) {
        while let Some(key) = self.key_of(names) {
            self.arguments.shift_remove(&key);
            self.unused.push(key);
        }
    }

    /// Takes out a count or a limit. Zero and less are ways to say that there is none.
    fn take_limit(&mut self, names: &[&str]) -> Option<i64> {
        self.take(names, conform::as_integer).filter(|limit| *limit > 0)
    }
}
