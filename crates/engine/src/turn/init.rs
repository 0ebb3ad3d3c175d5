//! `/init`: explore, draft `AGENTS.md`, try the commands that it names, and show it as a plan whose text is the file.

use std::time::Duration;

use signoff_protocol::{Action, ErrorCode, Finding, Plan, Severity, Target, first_line, head_and_tail};

use crate::agent::{Agent, Helper};
use crate::dispatch::Dispatcher;
use crate::halt::{Flow, Halt};
use crate::planning::{Ruling, errors_in};
use crate::prompt;
use crate::session::Session;

const FILE: &str = "AGENTS.md";
const TITLE: &str = "Write this text to AGENTS.md";
/// Build, test, lint, format, and a few more.
const MAX_COMMANDS: usize = 8;
/// Long enough to see that a command exists and starts.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_QUOTED_BYTES: usize = 1_500;

impl Session {
    pub(super) async fn init(&self) -> Flow {
        let task = format!("{}\n{}", prompt::INIT, self.read(|state| state.latest_message.replacen("/init", "", 1)));
        let mut agent = Agent::helper(self, Helper::new(self, "explorer", self.model(), prompt::EXPLORER, task));
        let mut waiting = self.plan_in_question(None);
        while !self.read(|state| state.was_approved_this_turn()) {
            let (plan, findings) = match waiting.take() {
                Some(waiting) => waiting,
                None => self.draft_instructions(&mut agent).await?,
            };
            match self.seek_approval(plan, findings, None).await?.unless_saved()? {
                Ruling::Rejected(feedback) if feedback.is_empty() => return Ok(()),
                Ruling::Rejected(feedback) => {
                    agent.remind(&format!("Send the whole file again. The user says: {feedback}"))?
                }
                _ => {}
            }
        }
        self.write_instructions().await
    }

    /// Also when the draft was saved, and `signoff apply` has brought it back.
    pub(super) fn has_approved_instructions(&self) -> bool {
        self.read(|state| state.contract.as_ref().is_some_and(|contract| contract.plan.title == TITLE))
    }

    pub(super) async fn write_instructions(&self) -> Flow {
        let text = self.read(|state| state.contract.as_ref().map(|contract| contract.plan.instructions.clone()));
        let arguments = serde_json::json!({"path": FILE, "content": text.unwrap_or_default() + "\n"});
        Dispatcher::new(self, "writer").run_one("write_file", arguments).await?;
        self.run_due_checks().await?.map_or(Ok(()), |_| Err(signoff_protocol::Outcome::ChecksFailed.into()))
    }

    async fn draft_instructions(&self, agent: &mut Agent<'_>) -> Flow<(Plan, Vec<Finding>)> {
        self.show_activity("Exploring the repository");
        let mut draft = agent.run().await?;
        let mut results = Vec::new();
        self.try_commands(&draft, &mut results).await?;
        let failed = results.iter().filter_map(|(command, tried)| match tried {
            Tried::Fails(output) => Some(format!("$ {command}\n{}", head_and_tail(output, MAX_QUOTED_BYTES))),
            _ => None,
        });
        let failed: Vec<_> = failed.collect();
        if !failed.is_empty() {
            self.show_activity(format!("Revising {FILE}"));
            agent.remind(&format!("{}\n{}", prompt::INIT_REVISE, failed.join("\n\n")))?;
            draft = agent.run().await?;
            self.try_commands(&draft, &mut results).await?;
        }

        let action = if self.workspace().root().join(FILE).exists() { Action::Modify } else { Action::Create };
        let target_files = vec![Target { path: FILE.into(), action, to: None, hash: None }];
        let (title, instructions) = (TITLE.to_owned(), draft.trim().to_owned());
        let (plan, mut findings) = self.vet(Plan { title, instructions, target_files, ..Plan::default() }).await;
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
                self.show_activity(format!("Trying {command}"));
                let tried = match self.try_harmlessly(command, COMMAND_TIMEOUT).await? {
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
