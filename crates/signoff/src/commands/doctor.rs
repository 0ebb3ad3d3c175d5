//! `signoff doctor`.

use std::path::Path;

use serde_json::json;
use signoff_config::Settings;
use signoff_engine::Inspector;
use signoff_provider::Model;

use super::model_trial;
use crate::exit::{Exit, Failure};
use crate::launch::Launch;
use crate::output::{self, BOLD, paint};

pub async fn run(launch: Launch) -> Result<Exit, Failure> {
    let inspector = Inspector::new(launch.settings)?;
    let settings = inspector.settings();
    let model = Model::find(settings, settings.model.as_deref()).await.map_err(|error| error.to_string());
    let trial = match (&model, &launch.flags.model) {
        (Ok(model), Some(_)) => Some(model_trial::run(model, settings).await),
        _ => None,
    };
    let problem = match &model {
        // Many servers answer to names that they do not list.
        Ok(_) if trial.as_ref().is_some_and(model_trial::Report::was_answered) => None,
        Ok(model) => model.probe().await.err().map(|failure| failure.message),
        Err(error) => Some(error.clone()),
    };
    let state = &settings.dirs.state;
    let state_problem = try_writing_in(&settings.dirs.workspace_state(&settings.workspace))
        .err()
        .map(|error| format!("cannot write in {}: {error}", state.display()));
    let (model, tier, gaps) = (model.ok(), inspector.tier(), inspector.sandbox_gaps());
    let (in_force, warnings) = (in_force(settings, &inspector), inspector.warnings());
    let unused = inspector.unused();

    if launch.json {
        output::print_json(&json!({
            "model": model.as_ref().map(Model::name),
            "context_window": model.as_ref().map(Model::context_window),
            "problem": problem,
            "trial": trial,
            "state_problem": state_problem,
            "sandbox": tier,
            "sandbox_gaps": gaps,
            "settings": in_force,
            "awaiting_trust": settings.awaiting_trust,
            "warnings": warnings,
            "unused": unused,
        }))?;
    } else {
        let mut about = model.iter().flat_map(|model| describe(model, settings)).collect::<Vec<_>>();
        about.push(
            problem
                .as_ref()
                .map_or("The provider is reachable, and has this model.".into(), |it| format!("Problem: {it}")),
        );
        section(&format!("Model: {}", model.as_ref().map_or("none", Model::name)), &about)?;
        trial.iter().try_for_each(|trial| section("Real requests", &trial.lines()))?;
        section(&format!("Sandbox: {tier}"), &gaps)?;
        let defaults =
            format!("Anything else has its default. Your own file is {}", settings.dirs.config_file().display());
        section("Settings", &[in_force, vec![defaults]].concat())?;
        for (title, lines) in [
            ("Waiting for `signoff trust`", &settings.awaiting_trust),
            ("Warnings", &warnings),
            ("Found, and not used", &unused),
        ] {
            if !lines.is_empty() {
                section(title, lines)?;
            }
        }
        output::print(&output::plain(&match &state_problem {
            None => format!("Sessions, snapshots and memory are in {}", state.display()),
            Some(problem) => format!("Problem: {problem}; set SIGNOFF_HOME to a folder that you can write to"),
        }))?;
    }
    let has_failed = trial.is_some_and(|trial| trial.has_failure());
    Ok(if problem.or(state_problem).is_none() && !has_failed { Exit::Done } else { Exit::Failed })
}

/// In the nearest folder that is there, so that nothing is created.
fn try_writing_in(state: &Path) -> std::io::Result<()> {
    tempfile::tempfile_in(state.ancestors().find(|folder| folder.exists()).unwrap_or(state)).map(drop)
}

fn describe(model: &Model, settings: &Settings) -> [String; 2] {
    let strategy = if signoff_engine::builds_directly(settings, model) { "direct" } else { "tools" };
    let limits =
        format!("Context window: {} tokens; replies of up to {}.", model.context_window(), model.max_output_tokens());
    [limits, format!("Strategy: {strategy}.")]
}

fn in_force(settings: &Settings, inspector: &Inspector) -> Vec<String> {
    let values = settings.in_force.iter().map(|it| format!("{} = {}  ({})", it.key, it.value, it.source));
    let rules = inspector.rules().into_iter().map(|it| format!("{} {}  ({})", it.decision, it.rule, it.origin));
    let hooks = settings.hooks.iter().map(|hook| format!("hook on {}  ({})", hook.event, hook.origin));
    let servers = settings.mcp_servers.iter().map(|(name, entry)| format!("MCP server {name}  ({})", entry.origin));
    // A value may be a key.
    let variables = settings.exported_variables().map(|(name, _)| format!("variable {name}"));
    let plugins = settings.plugins.iter().map(|plugin| format!("plugin {}  ({})", plugin.name, plugin.root.display()));
    values.chain(rules).chain(hooks).chain(servers).chain(variables).chain(plugins).collect()
}

fn section(title: &str, lines: &[String]) -> std::io::Result<()> {
    let lines: String = lines.iter().map(|line| format!("  {}\n", output::one_line(line))).collect();
    output::print(&format!("{}\n{lines}", paint(BOLD, title)))
}
