//! The five kinds of handler, each reduced to what a command gives: an exit code and two streams.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use fancy_regex::{Captures, Regex};
use reqwest::redirect::Policy;
use serde_json::{Value, json};
use signoff_config::{Env, Handler, Hook, HookEvent};
use signoff_process::Program;
use signoff_protocol::first_line;
use url::Url;

use crate::Judge;
use crate::env_file::{self, Environment};

/// Nobody should wait long for Signoff to quit.
pub(crate) const SESSION_END_TIMEOUT: Duration = Duration::from_millis(1500);

/// The common format's defaults.
const TIMEOUT: Duration = Duration::from_secs(600);
const AGENT_TIMEOUT: Duration = Duration::from_secs(60);
/// For a model's one answer, and for whatever stands between Enter and the first request.
const PROMPT_TIMEOUT: Duration = Duration::from_secs(30);

/// As much as is kept of a command's output.
const MAX_BODY_BYTES: usize = 1 << 20;
/// Of a handler or an answer that a message quotes.
const MAX_QUOTED_CHARS: usize = 80;

const FOLDER_VARIABLES: [&str; 2] = ["CLAUDE_PROJECT_DIR", "SIGNOFF_PROJECT_DIR"];

/// `$NAME` or `${NAME}`; in braces, a dotted path too.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:\{([A-Za-z0-9_.]+)\}|([A-Za-z0-9_]+))").expect("the pattern is valid"));

#[derive(Default)]
pub(crate) struct Reply {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
    /// For the user, whatever the answer is.
    pub warning: Option<String>,
}

/// Why there is no reply, as the end of a sentence that starts with the hook.
pub(crate) type Failure = String;

#[derive(Clone)]
pub(crate) struct Runner {
    pub workspace: PathBuf,
    /// A folder that no command can read or write.
    pub state: PathBuf,
    /// For the headers of `http` hooks.
    pub env: Env,
    pub environment: Arc<Environment>,
}

fn timeout(hook: &Hook) -> Duration {
    hook.timeout.unwrap_or(match (hook.event, &hook.handler) {
        (HookEvent::SessionEnd, _) => SESSION_END_TIMEOUT,
        (HookEvent::UserPromptSubmit, _) | (_, Handler::Prompt { .. }) => PROMPT_TIMEOUT,
        (_, Handler::Agent { .. }) => AGENT_TIMEOUT,
        _ => TIMEOUT,
    })
}

/// The handler in a few words. An address is cut to its host, since the rest often holds a token.
pub(crate) fn describe(handler: &Handler) -> String {
    let text = match handler {
        Handler::Command { command: text, .. }
        | Handler::Prompt { prompt: text, .. }
        | Handler::Agent { prompt: text, .. } => text.clone(),
        Handler::Http { url, .. } => {
            Url::parse(url).map_or_else(|_| "http".into(), |url| url.origin().ascii_serialization())
        }
        Handler::McpTool { server, tool, .. } => format!("mcp__{server}__{tool}"),
    };
    first_line(&text, MAX_QUOTED_CHARS)
}

impl Runner {
    pub async fn run(&self, hook: &Hook, input: &Value, judge: &dyn Judge) -> Result<Reply, Failure> {
        let timeout = timeout(hook);
        let failed = |cause| format!("failed: {cause}");
        let answer = match &hook.handler {
            Handler::Command { command, args } => {
                return self.execute(hook, self.program(hook, command, args.as_deref()), input).await;
            }
            Handler::Http { url, headers, allowed_env_vars } => {
                within(timeout, self.post(url, headers, allowed_env_vars, input)).await?
            }
            Handler::Prompt { prompt, model } => {
                within(timeout, judge.prompt(&question(prompt, input), model.as_deref())).await?.and_then(ruling)
            }
            Handler::Agent { prompt, model } => {
                within(timeout, judge.agent(&question(prompt, input), model.as_deref())).await?.and_then(ruling)
            }
            Handler::McpTool { server, tool, input: template } => {
                within(timeout, judge.mcp_tool(server, tool, filled(template, input))).await?
            }
        };
        Ok(Reply { stdout: answer.map_err(failed)?, ..Reply::default() })
    }

    pub fn program(&self, hook: &Hook, command: &str, args: Option<&[String]>) -> Program {
        let folder =
            |name: &str| FOLDER_VARIABLES.contains(&name).then(|| self.workspace.to_string_lossy().into_owned());
        let program = match args {
            Some(args) => Program::new(expand(command, folder), args.iter().map(|arg| expand(arg, folder))),
            None => Program::shell(command),
        };
        let Environment { exports, secrets, .. } = &*self.environment;
        // One that Signoff inherited belongs to the agent that started it.
        let program = program.without(secrets.withheld_variables()).without([env_file::VARIABLE]).exporting(exports);
        program.cwd(&self.workspace).envs(&hook.variables).envs(FOLDER_VARIABLES.map(|name| (name, &self.workspace)))
    }

    pub async fn execute(&self, hook: &Hook, program: Program, input: &Value) -> Result<Reply, Failure> {
        if let Some(folder) = hook.variables.get("CLAUDE_PLUGIN_DATA") {
            // A hook that needs it says so when it fails.
            let _ = std::fs::create_dir_all(folder);
        }
        if hook.event != HookEvent::SessionStart {
            return exchange(&program, input, timeout(hook)).await;
        }
        let file = env_file::create(&self.state).map_err(|error| format!("could not start: {error}"))?;
        let reply = exchange(&program.envs([(env_file::VARIABLE, file.path())]), input, timeout(hook)).await?;
        let adopted = self.environment.adopt(file.path(), || self.program(hook, env_file::EVALUATOR, None)).await;
        let warn = |problem| format!("The ${} of the hook `{}` {problem}", env_file::VARIABLE, describe(&hook.handler));
        Ok(Reply { warning: adopted.err().map(warn), ..reply })
    }

    async fn post(
        &self,
        url: &str,
        headers: &BTreeMap<String, String>,
        allowed: &[String],
        input: &Value,
    ) -> Result<String, String> {
        let url = Url::parse(url).map_err(|error| format!("its url is faulty: {error}"))?;
        let cause = |error| signoff_http::cause(&error);
        // A redirect would take the headers to an address that nobody trusted.
        let client = signoff_http::builder(&url).redirect(Policy::none()).build().map_err(cause)?;
        let variable = |name: &str| {
            Some(
                self.env.get(name).filter(|_| allowed.iter().any(|known| known == name)).unwrap_or_default().to_owned(),
            )
        };
        let request = headers
            .iter()
            .fold(client.post(url), |request, (name, value)| request.header(name, expand(value, variable)));
        let mut response = request.json(input).send().await.map_err(cause)?;
        if !response.status().is_success() {
            return Err(format!("the server answered {}", response.status()));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(cause)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_BODY_BYTES {
                return Err(format!("the answer is over {MAX_BODY_BYTES} bytes"));
            }
        }
        Ok(String::from_utf8_lossy(&body).into_owned())
    }
}

async fn exchange(program: &Program, input: &Value, timeout: Duration) -> Result<Reply, Failure> {
    // With the newline, `read` takes it as a whole line.
    let ran = program
        .run(format!("{input}\n").as_bytes(), timeout)
        .await
        .map_err(|error| format!("could not start: {error}"))?;
    if ran.timed_out {
        Err(late(timeout))
    } else {
        Ok(Reply { exit_code: ran.exit_code, stdout: ran.stdout, stderr: ran.stderr, warning: None })
    }
}

async fn within<T>(timeout: Duration, work: impl Future<Output = T>) -> Result<T, Failure> {
    tokio::time::timeout(timeout, work).await.map_err(|_| late(timeout))
}

fn late(timeout: Duration) -> Failure {
    format!("timed out after {} s", timeout.as_secs_f64())
}

/// `text` with each placeholder that `value` knows replaced. What is put in is not looked at again.
fn expand(text: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let replace = |found: &Captures<'_, str>| {
        found.get(1).or(found.get(2)).and_then(|name| value(name.as_str())).unwrap_or_else(|| found[0].to_owned())
    };
    PLACEHOLDER.replace_all(text, replace).into_owned()
}

/// `template` with each `${tool_input.file_path}` and the like taken from `input`.
fn filled(template: &Value, input: &Value) -> Value {
    let field = |path: &str| {
        input.get(path.split('.').next()?)?;
        Some(match path.split('.').fold(input, |value, name| &value[name]) {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        })
    };
    match template {
        Value::String(text) => expand(text, field).into(),
        Value::Array(items) => items.iter().map(|item| filled(item, input)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), filled(value, input))).collect(),
        other => other.clone(),
    }
}

fn question(prompt: &str, input: &Value) -> String {
    let prompt = match prompt.contains("$ARGUMENTS") {
        true => prompt.replace("$ARGUMENTS", &input.to_string()),
        false => format!("{prompt}\n\n{input}"),
    };
    format!("{prompt}\n\n{}", include_str!("ruling.md").trim_end())
}

/// A model's `{"ok": ...}` as a command would say it. Its yes is no objection, and never a permission.
fn ruling(answer: String) -> Result<String, String> {
    let objects = answer
        .match_indices('{')
        .filter_map(|(at, _)| serde_json::Deserializer::from_str(&answer[at..]).into_iter::<Value>().next()?.ok());
    match objects.filter_map(|object| Some((object["ok"].as_bool()?, object))).next_back() {
        Some((true, _)) => Ok(String::new()),
        Some((false, object)) => Ok(json!({"decision": "block", "reason": object["reason"].as_str()}).to_string()),
        None => Err(format!("the model's answer has no \"ok\": {}", first_line(&answer, MAX_QUOTED_CHARS))),
    }
}
