//! `/init`: explore, draft `AGENTS.md`, try the commands that it names, and show it as a plan whose text is the file.

use std::sync::Arc;
use std::time::Duration;

use signoff_protocol::{Action, ErrorCode, Finding, Plan, Severity, Target, first_line, head_and_tail};

use crate::agent::{Agent, Agents, Conversation, Unlogged};
use crate::checks::Checks;
use crate::halt::{Flow, Halt};
use crate::journal::Journal;
use crate::models::Models;
use crate::planning::{PlanDecision, Planner, errors_in};
use crate::prompt;
use crate::state::INSTRUCTIONS_TITLE;
use crate::tools::EXPLORER;

const FILE: &str = "AGENTS.md";
/// Build, test, lint, format, and a few more.
const MAX_COMMANDS: usize = 8;
/// Long enough to see that a command exists and starts.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_QUOTED_BYTES: usize = 1_500;

pub(crate) struct Init {
    pub journal: Arc<Journal>,
    pub models: Arc<Models>,
    pub checks: Arc<Checks>,
    pub planner: Arc<Planner>,
    pub agents: Arc<Agents>,
}

impl Init {
    pub(super) async fn plan_until_decided(&self) -> Flow {
        let task =
            format!("{}\n{}", prompt::INIT, self.journal.read(|state| state.latest_message.replacen("/init", "", 1)));
        let mut agent = self.agents.helper(EXPLORER, self.models.current(), prompt::EXPLORER, task);
        let mut waiting = self.planner.plan_in_question(None);
        while !self.journal.read(|state| state.was_approved_this_turn()) {
            let (plan, findings) = match waiting.take() {
                Some(waiting) => waiting,
                None => self.draft_instructions(&mut agent).await?,
            };
            match self.planner.seek_approval(plan, findings, None).await?.unless_saved()? {
                PlanDecision::Rejected(feedback) if feedback.is_empty() => return Ok(()),
                PlanDecision::Rejected(feedback) => {
                    agent.conversation.remind(&format!("Send the whole file again. The user says: {feedback}"))?
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) async fn write_instructions(&self) -> Flow {
        let text =
            self.journal.read(|state| state.contract.as_ref().map(|contract| contract.plan.instructions.clone()));
        let arguments = serde_json::json!({"path": FILE, "content": text.unwrap_or_default() + "\n"});
        self.agents.call("writer", "write_file", arguments).await.map(drop)
    }

    async fn draft_instructions(&self, agent: &mut Agent<'_, Unlogged>) -> Flow<(Plan, Vec<Finding>)> {
        self.journal.show_activity("Exploring the repository");
        let mut draft = agent.run().await?;
        let mut results = Vec::new();
        self.try_commands(&draft, &mut results).await?;
        let failed = results.iter().filter_map(|(command, tried)| match tried {
            Tried::Fails(output) => Some(format!("$ {command}\n{}", head_and_tail(output, MAX_QUOTED_BYTES))),
            _ => None,
        });
        let failed: Vec<_> = failed.collect();
        if !failed.is_empty() {
            self.journal.show_activity(format!("Revising {FILE}"));
            agent.conversation.remind(&format!("{}\n{}", prompt::INIT_REVISE, failed.join("\n\n")))?;
            draft = agent.run().await?;
            self.try_commands(&draft, &mut results).await?;
        }

        let action =
            if self.planner.worksite.workspace().root().join(FILE).exists() { Action::Modify } else { Action::Create };
        let target_files = vec![Target { path: FILE.into(), action, to: None, hash: None }];
        let (title, instructions) = (INSTRUCTIONS_TITLE.to_owned(), draft.trim().to_owned());
        let (plan, mut findings) =
            self.planner.vet(Plan { title, instructions, target_files, ..Plan::default() }).await?;
        if findings.iter().any(Finding::is_error) {
            return Err(Halt::failed(ErrorCode::PlanGenerationFailed, errors_in(&findings)));
        }
        findings.retain(|finding| finding.code == "uncommitted");
        results.retain(|(command, _)| commands_in(&draft).contains(&command.as_str()));
        findings.extend(results.iter().map(|(command, tried)| tried.note(command)));
        Ok((plan, findings))
    }

    async fn try_commands(&self, draft: &str, results: &mut Vec<(String, Tried)>) -> Flow {
        for command in commands_in(draft) {
            if results.iter().all(|(tried, _)| tried != command) {
                self.journal.show_activity(format!("Trying {command}"));
                let tried = match self.checks.try_harmlessly(command, COMMAND_TIMEOUT).await? {
                    Ok(finished) if finished.succeeded() => Tried::Works,
                    Ok(finished) if finished.timed_out.is_some() => Tried::Unknown("it ran for too long".into()),
                    Ok(finished) => Tried::Fails(finished.render()),
                    Err(why) => Tried::Unknown(why),
                };
                results.push((command.to_owned(), tried));
            }
        }
        Ok(())
    }
}

enum Tried {
    Works,
    Fails(String),
    Unknown(String),
}

impl Tried {
    fn note(&self, command: &str) -> Finding {
        let message = match self {
            Self::Works => format!("`{command}` works"),
            Self::Fails(_) => format!("`{command}` fails now"),
            Self::Unknown(why) => format!("`{command}` could not be tried: {}", first_line(why, 120)),
        };
        Finding { severity: Severity::Note, code: "command_tried".into(), message }
    }
}

/// The lines of its shell code blocks, without comments.
fn commands_in(draft: &str) -> Vec<&str> {
    let blocks = draft.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let lines =
        blocks.filter(|(label, _)| matches!(label.trim(), "sh" | "bash" | "shell")).flat_map(|(_, text)| text.lines());
    let commands = lines.map(|line| line.split(" # ").next().unwrap_or(line).trim());
    commands.filter(|line| !line.is_empty() && !line.starts_with('#')).take(MAX_COMMANDS).collect()
}
