//! A plan as a person or a model writes it, and the clean plan that it stands for.

use std::fmt;

use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use signoff_protocol::{Action, Plan, PlannedEdit, Target};

/// The version of the plan file's header.
pub(crate) const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("it holds no JSON object")]
    NoObject,
    #[error("it is not valid JSON: {0}")]
    Syntax(serde_json::Error),
    #[error("{0}")]
    Shape(#[from] serde_path_to_error::Error<serde_json::Error>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a plan with `title` and `target_files`")]
pub(crate) struct Written {
    #[serde(default, deserialize_with = "known_format")]
    format: u32,
    title: String,
    #[serde(default, skip_serializing)]
    pub instructions: String,
    target_files: Vec<WrittenTarget>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    edits: Vec<WrittenEdit>,
    #[serde(default, deserialize_with = "one_or_many")]
    checks: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    manual_checks: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    commands: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    network_commands: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    hosts: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    host_commands: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    refactor: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a target such as {path: calc.py, action: modify}")]
struct WrittenTarget {
    path: String,
    #[serde(deserialize_with = "action_in_any_case")]
    action: Action,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    to: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hash: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an edit with `path`, `old_string` and `new_string`")]
struct WrittenEdit {
    path: String,
    old_string: String,
    new_string: String,
}

/// The arguments of `propose_plan`.
pub fn from_json(value: &Value) -> Result<Plan, JsonError> {
    Ok(serde_path_to_error::deserialize::<_, Written>(value)?.into())
}

/// The plan in a model's answer, which may have prose or a code fence around it. Broken JSON is never repaired.
pub fn from_reply(reply: &str) -> Result<Plan, JsonError> {
    let opens_object = |&(at, _): &(usize, &str)| reply[at + 1..].trim_start().starts_with('"');
    let first = reply.match_indices('{').find(opens_object).map(|(at, _)| at);
    let start = first.or_else(|| reply.find('{')).ok_or(JsonError::NoObject)?;
    let value = Value::deserialize(&mut serde_json::Deserializer::from_str(&reply[start..]));
    from_json(&value.map_err(JsonError::Syntax)?)
}

impl From<Written> for Plan {
    fn from(written: Written) -> Self {
        let target = |WrittenTarget { path, action, to, hash }| {
            let to = to.map(|to| clean_path(&to)).filter(|to| action == Action::Rename && !to.is_empty());
            Target { path: clean_path(&path), action, to, hash }
        };
        let edit = |WrittenEdit { path, old_string, new_string }| PlannedEdit {
            path: clean_path(&path),
            old_string,
            new_string,
            diff: None,
        };
        let clean = |items: Vec<String>| {
            items.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect()
        };
        Self {
            title: written.title.split_whitespace().collect::<Vec<_>>().join(" "),
            instructions: written.instructions.trim().to_owned(),
            target_files: written.target_files.into_iter().map(target).collect(),
            edits: written.edits.into_iter().map(edit).collect(),
            checks: clean(written.checks),
            manual_checks: clean(written.manual_checks),
            commands: clean(written.commands),
            network_commands: clean(written.network_commands),
            hosts: clean(written.hosts),
            host_commands: clean(written.host_commands),
            refactor: written.refactor,
        }
    }
}

impl From<Plan> for Written {
    fn from(plan: Plan) -> Self {
        let target = |Target { path, action, to, hash }| WrittenTarget { path, action, to, hash };
        let edit = |PlannedEdit { path, old_string, new_string, .. }| WrittenEdit { path, old_string, new_string };
        Self {
            format: FORMAT,
            title: plan.title,
            instructions: plan.instructions,
            target_files: plan.target_files.into_iter().map(target).collect(),
            edits: plan.edits.into_iter().map(edit).collect(),
            checks: plan.checks,
            manual_checks: plan.manual_checks,
            commands: plan.commands,
            network_commands: plan.network_commands,
            hosts: plan.hosts,
            host_commands: plan.host_commands,
            refactor: plan.refactor,
        }
    }
}

fn clean_path(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let names: Vec<&str> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    format!("{root}{}", names.join("/"))
}

fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        format @ ..=FORMAT => Ok(format),
        format => Err(de::Error::custom(format!("format {format} comes from a newer Signoff; upgrade to read it"))),
    }
}

fn action_in_any_case<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Action, D::Error> {
    let word = String::deserialize(deserializer)?;
    let unknown = |_| de::Error::custom(format!("`{word}` is not an action; use create, modify, delete or rename"));
    word.trim().parse().map_err(unknown)
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    struct Lines;

    impl<'de> Visitor<'de> for Lines {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of strings")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }

        fn visit_str<E>(self, only: &str) -> Result<Self::Value, E> {
            Ok(vec![only.to_owned()])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(items))
        }
    }

    deserializer.deserialize_any(Lines)
}
