//! The direct strategy, for models that cannot drive tools: a plan, then one plain-text request for each of its files.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;
use signoff_gate::PathPattern;
use signoff_protocol::{Action, ErrorCode, Message, Plan, Target, head_and_tail};
use signoff_provider::Request;

use super::briefing::Briefing;
use super::small_plan::is_housekeeping;
use crate::agent::Agents;
use crate::checks::FailedChecks;
use crate::halt::{Fault, Flow};
use crate::journal::Journal;
use crate::models::Models;
use crate::prompt::{self, quoted};
use crate::worksite::Worksite;
use crate::writer::{Writer, wrapped_file};

const NAME: &str = "writer";
/// A file that takes more is a model repeating itself.
const MAX_REQUESTS: usize = 4;
const MAX_FAILURE_BYTES: usize = 600;
const MAX_ASSERTIONS: usize = 6;
/// This round starts again from the files as they were, in case the first try led astray.
const FRESH_ROUND: u32 = 2;

/// Each file's text before it was first written; `None` for a new one.
pub(crate) type Originals = HashMap<String, Option<String>>;

pub(crate) struct DirectBuilder {
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub models: Arc<Models>,
    pub agents: Arc<Agents>,
}

impl DirectBuilder {
    /// A repair round writes every file again. The first round leaves those that are done, so it can be taken up.
    pub async fn write_targets(&self, plan: &Plan, failure: Option<&FailedChecks>, originals: &mut Originals) -> Flow {
        let turn = self.journal.turn_seq();
        let changed = self.worksite.ask_tracker(move |tracker| tracker.changed_in(turn)).await?;
        let is_unnamed = |target: &&Target| target.action == Action::Create && target.path.contains('*');
        for Target { path, .. } in plan.target_files.iter().filter(is_unnamed).filter(|_| failure.is_none()) {
            self.journal
                .warn(format!("{path} was not created: the direct strategy needs a file's name, not a pattern."))?;
        }
        if failure.is_none() && (plan.is_chore() || !plan.commands.is_empty()) {
            self.journal.warn("The plan's commands were not run: the direct strategy only writes files.")?;
        }
        for Target { path, action, to, .. } in self.literal_targets(plan) {
            let exists = self.worksite.workspace().exists(&path);
            let quote = |path: &str| shlex::try_quote(path).unwrap_or_default().into_owned();
            let (tool, arguments) = match (action, to) {
                _ if failure.is_none() && changed.iter().any(|file| file.path == path) => continue,
                (Action::Delete | Action::Rename, _) if !exists => continue,
                (Action::Delete, _) => ("run_shell", json!({"command": format!("rm -- {}", quote(&path))})),
                (Action::Rename, to) => {
                    let to = quote(&to.unwrap_or_default());
                    let command = format!("mkdir -p -- \"$(dirname -- {to})\" && mv -- {} {to}", quote(&path));
                    ("run_shell", json!({"command": command}))
                }
                _ => match self.compose(plan, &path, failure, originals).await? {
                    Some(content) => ("write_file", json!({"path": path, "content": content})),
                    None => continue,
                },
            };
            self.agents.call(NAME, tool, arguments).await?;
        }
        Ok(())
    }

    fn literal_targets(&self, plan: &Plan) -> Vec<Target> {
        let spelt_out =
            |target: &Target| match target.path.contains('*') && !self.worksite.workspace().exists(&target.path) {
                true => {
                    let (pattern, files) = (PathPattern::new(&target.path), self.worksite.workspace().files());
                    let matching =
                        files.into_iter().filter(|path| target.action != Action::Create && pattern.matches(path));
                    matching.map(|path| Target { path, ..target.clone() }).collect()
                }
                false => vec![target.clone()],
            };
        plan.target_files.iter().flat_map(spelt_out).collect()
    }

    /// The new text of one file. `None` if none could be had, which the user has then been told.
    async fn compose(
        &self,
        plan: &Plan,
        path: &str,
        failure: Option<&FailedChecks>,
        originals: &mut Originals,
    ) -> Flow<Option<String>> {
        let (model, place) = (self.models.current(), self.worksite.workspace().resolve(path));
        let old = match (self.worksite.workspace().exists(&place.real), (self.worksite.tools.may_read)(&place)) {
            (false, _) => None,
            (true, false) => {
                return self.journal.warn(format!("{path} may not be read, so it was left as it is.")).map(|()| None);
            }
            (true, true) => match self.worksite.workspace().read_text(&place) {
                Ok((text, fingerprint)) => {
                    self.worksite.tools.seen.note(&place, fingerprint);
                    Some(text)
                }
                Err(error) => return self.journal.warn(error.to_string()).map(|()| None),
            },
        };
        let round = self.journal.read_turn(|turn| turn.tally.repair_rounds);
        let first = originals.entry(path.to_owned()).or_insert_with(|| old.clone());
        let (old, failure) = if round == FRESH_ROUND { (first.clone(), None) } else { (old, failure) };
        let request = self.journal.read(|state| state.latest_request());
        let briefing = Briefing::take(&self.worksite, &model, format!("{request}\n{}", plan.instructions)).await;
        // Its own plan may be what led it astray.
        let instructions = (round != FRESH_ROUND || request.is_empty()).then_some(plan.instructions.as_str());
        let attempt = self.journal.read_turn(|turn| turn.drafting.attempt).map_or(0, |number| number - 1);
        let instructions = instructions.filter(|_| attempt.is_multiple_of(2) || request.is_empty());
        let request = match attempt {
            0 => request,
            _ => {
                format!("{request}\n(Try number {}. The earlier ones failed, so solve it in another way.)", attempt + 1)
            }
        };
        let question = question(&briefing, &request, instructions, path, old.as_deref(), failure);

        // The same question would get the same answer, so each attempt and each repair round dares a little more.
        let request = Request {
            system: prompt::DIRECT_WRITER.trim_end(),
            temperature: Some((0.25 * (round + 2 * attempt) as f32).min(1.0)),
            max_output_tokens: Some(old.as_ref().map_or(0, |old| old.len() as u64 / 2) + 1_000),
            ..Request::default()
        };
        let writer = Writer {
            journal: &self.journal,
            models: &self.models,
            model: &model,
            path,
            request,
            max_requests: MAX_REQUESTS,
        };
        let reply = match writer.write(vec![Message::user(question)]).await {
            Err(halt) if matches!(halt.code(), Some(ErrorCode::Truncated | ErrorCode::UnusableReply)) => {
                return self.journal.record_recovered(halt).map(|_| None);
            }
            reply => reply?,
        };
        let content = format!("{}\n", wrapped_file(&reply, path).unwrap_or(&reply).trim_end());
        if content.trim().is_empty() {
            let fault = Fault::new(ErrorCode::UnusableReply, format!("{} gave no text for {path}", model.name()));
            return self.journal.record(fault.quoting(&model, &reply).into_event(true)).map(|()| None);
        }
        Ok(Some(content))
    }
}

fn question(
    briefing: &Briefing,
    request: &str,
    instructions: Option<&str>,
    path: &str,
    old: Option<&str>,
    failure: Option<&FailedChecks>,
) -> String {
    let others = briefing.survey.shown.iter().filter(|file| file.path != path && !is_housekeeping(&file.path));
    let (tests, sources): (Vec<_>, Vec<_>) = others.partition(|file| file.is_test);
    // A small model copies what it sees into its answer, so of the tests it sees only what they assert.
    let lines = tests.iter().flat_map(|file| file.text.lines()).map(str::trim);
    let asserted = lines.filter(|line| line.contains('(') && !line.contains("require("));
    let asserted: Vec<_> =
        asserted.filter(|line| line.contains("assert") || line.contains("expect(")).take(MAX_ASSERTIONS).collect();

    let mut blocks: Vec<String> = sources.iter().map(|file| quoted(&file.path, &file.text)).collect();
    blocks.extend(old.map(|old| quoted(path, old)));
    blocks.extend((!request.is_empty()).then(|| format!("Task: {request}")));
    blocks.extend(instructions.map(|instructions| format!("Plan: {instructions}")));
    blocks.extend(
        (!asserted.is_empty()).then(|| format!("The tests, in another file, expect:\n{}", asserted.join("\n"))),
    );
    blocks.extend(failure.map(|it| format!("This code fails:\n{}", head_and_tail(&it.report, MAX_FAILURE_BYTES))));
    blocks.push(match (old, failure) {
        (None, _) => format!("Write the new file {path}, with no tests or examples in it."),
        (Some(_), None) => format!("Write the whole updated {path}, with no tests or examples in it."),
        (Some(_), Some(_)) => {
            format!(
                "Say in one sentence which line is wrong. Then write the whole corrected {path}, with no tests in it."
            )
        }
    });
    blocks.join("\n\n")
}
