//! The gate from outside, on a workspace `/w` and a home `/h` that are never touched.
#![allow(clippy::unwrap_used)]

mod commands;
mod modes;
mod properties;
mod rules;
mod scope;
mod status;

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use signoff_config::{Dirs, Settings};
use signoff_gate::{Config, Gate, Proposal, RuleError, Scope, Situation, Verdict};
use signoff_protocol::{Access, Action, Decision, Effect, Mode, Place, Plan, RuleOrigin, Target, Tier, WrittenRule};

/// Each link with its target.
const LINKS: [(&str, &str); 3] = [("/w/to-etc", "/etc"), ("/w/to-env", "/w/.env"), ("/w/to-secrets", "/w/secrets")];

fn place(path: impl AsRef<Path>) -> Place {
    let mut named = PathBuf::new();
    for component in Path::new("/w").join(path).components() {
        if component == Component::ParentDir { _ = named.pop() } else { named.push(component) }
    }
    let through = |(link, target): &(&str, &str)| Some(Path::new(target).join(named.strip_prefix(link).ok()?));
    Place { real: LINKS.iter().find_map(through).unwrap_or(named.clone()).components().collect(), named }
}

/// `rules` are such as `deny Read(.env)`.
fn config(rules: &[&str]) -> Config {
    let rule = |line: &&str| {
        let (decision, text) = line.split_once(' ').unwrap();
        let decision = serde_json::from_value(json!(decision)).unwrap();
        let origin = RuleOrigin::File { path: "config.toml".into(), line: Some(1) };
        WrittenRule { decision, text: text.into(), anchor: "/w".into(), origin }
    };
    let settings =
        Settings { dirs: Dirs::new("/h", Path::new("/h/own")), workspace: "/w".into(), ..Settings::default() };
    Config {
        workspace: "/w".into(),
        home: "/h".into(),
        secrets: settings.secrets(),
        rules: rules.iter().map(rule).collect(),
        auto_allow: vec!["Edit".into()],
        protected_paths: vec!["/w/.signoff".into(), "/w/.mcp.json".into()],
        ..Config::default()
    }
}

fn open(config: &Config) -> Result<Gate, RuleError> {
    Gate::new(config, Arc::new(|path| place(path)))
}

fn gate(rules: &[&str]) -> Gate {
    open(&config(rules)).unwrap()
}

fn plan(targets: &[(&str, Action)]) -> Plan {
    let target = |&(path, action): &(&str, Action)| Target { path: path.into(), action, to: None, hash: None };
    Plan {
        target_files: targets.iter().map(target).collect(),
        network_commands: vec!["npm install *".into()],
        ..Plan::default()
    }
}

#[derive(Debug, Clone)]
struct Call {
    tool: String,
    arguments: Value,
    effect: Effect,
}

/// `line` is such as `Bash ls -l` or `Edit src/a.rs`.
fn call(line: &str) -> Call {
    let (kind, text) = line.split_once(' ').unwrap_or((line, ""));
    let shell = |access, ports: &[u16]| {
        ("run_shell", Effect::Shell { command: text.into(), access, expose_ports: ports.into() })
    };
    let mcp = |read_only| ("mcp__srv__tool", Effect::Mcp { server: "srv".into(), tool: "tool".into(), read_only });
    let (tool, effect) = match kind {
        "Read" => ("read_file", Effect::Read(place(text))),
        "Edit" => ("edit_file", Effect::Write { place: place(text), change: signoff_protocol::Change::Modified }),
        "Create" => ("write_file", Effect::Write { place: place(text), change: signoff_protocol::Change::Created }),
        "Bash" => shell(Access::Sandbox, &[]),
        "Network" => shell(Access::Network, &[]),
        "Host" => shell(Access::Host, &[]),
        "Serve" => shell(Access::Sandbox, &[3000]),
        "Fetch" => ("web_fetch", Effect::Fetch { host: text.into() }),
        "Github" => ("github_read", Effect::Github { repository: text.into(), familiar: text == "own/repo" }),
        "Look" => ("request_directory", Effect::Directory { place: place(text), writable: false }),
        "Enter" => ("request_directory", Effect::Directory { place: place(text), writable: true }),
        "Mcp" => mcp(false),
        "ReadingMcp" => mcp(true),
        "Agent" => ("explore", Effect::Agent { name: text.into() }),
        "Plan" => ("propose_plan", Effect::ProposePlan),
        "Todo" => ("todo_write", Effect::Bookkeeping),
        _ => panic!("no such call: {line}"),
    };
    Call { tool: tool.into(), arguments: json!({"path": text, "run_in_background": kind == "Serve"}), effect }
}

impl Call {
    fn proposal(&self) -> Proposal<'_> {
        Proposal { tool: &self.tool, arguments: &self.arguments, effect: &self.effect }
    }
}

/// In `build`, the plan modifies `planned.rs`.
fn judge_in(gate: &Gate, mode: Mode, tier: Tier, line: &str) -> Verdict {
    let scope = Scope::new(&plan(&[("planned.rs", Action::Modify)]), &|_| false);
    let situation = Situation { mode, tier, scope: Some(&scope).filter(|_| mode == Mode::Build) };
    gate.judge(&situation, &call(line).proposal())
}

fn judge(gate: &Gate, mode: Mode, line: &str) -> Verdict {
    judge_in(gate, mode, Tier::Isolated, line)
}

#[track_caller]
fn assert_all(gate: &Gate, mode: Mode, expected: Decision, lines: &[&str]) {
    let judged = lines.iter().map(|line| (line, judge(gate, mode, line)));
    let wrong: Vec<_> = judged.filter(|(_, verdict)| verdict.decision != expected).collect();
    assert!(wrong.is_empty(), "expected {expected}: {wrong:#?}");
}
