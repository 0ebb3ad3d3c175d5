//! A session as Markdown, for people to read.

use signoff_protocol::{Event, MAIN_AGENT, Record, Task, printable, text_of};

pub fn markdown(records: impl Iterator<Item = Record>) -> String {
    let mut blocks: Vec<(u64, String)> = Vec::new();
    for Record { event, seq, .. } in records {
        let block = match event {
            Event::Rewound { to } => {
                blocks.retain(|(seq, _)| *seq < to);
                continue;
            }
            Event::SessionStarted { session_id, model, resumed: false, .. } => {
                format!("# Session {session_id}\n\nModel: {model}")
            }
            Event::TurnStarted { task: Task::Shell { command } } => format!("## You ran\n\n{}", indented(&command)),
            Event::UserMessage { text, .. } => format!("## You\n\n{text}\n\n## Signoff"),
            Event::AssistantMessage { parts, .. } => text_of(&parts).trim().to_owned(),
            Event::ToolProposed { agent, summary, .. } if agent == MAIN_AGENT => format!("- {summary}"),
            Event::ToolFinished { diff: Some(diff), .. } => indented(&diff.hunks),
            Event::PlanProposed { plan, .. } => {
                let files = plan.target_files.iter().map(|target| format!("\n- {} `{}`", target.action, target.path));
                let commands =
                    plan.commands_with_access().into_iter().map(|(command, _)| format!("\n- run `{command}`"));
                let checks = plan.checks.iter().map(|check| format!("\n- check `{check}`"));
                format!(
                    "### Plan: {}\n\n{}\n{}",
                    plan.title,
                    plan.instructions,
                    files.chain(commands).chain(checks).collect::<String>()
                )
            }
            Event::PlanResolved { response, .. } if response.approved => "**Approved.**".into(),
            Event::PlanResolved { response, .. } => {
                format!("**Not approved.** {}", response.feedback.unwrap_or_default())
            }
            Event::Receipt(receipt) => {
                format!("\n{}", signoff_plan::report(&receipt, None)).replace("\n#", "\n###").trim().into()
            }
            Event::Undone { restored, .. } => format!("**Undone:** {}", restored.join(", ")),
            Event::Error { message, recovered: false, .. } => format!("**Error:** {message}"),
            _ => continue,
        };
        blocks.extend((!block.is_empty()).then(|| (seq.unwrap_or_default(), block)));
    }
    blocks.iter().map(|(_, block)| printable(block.trim_end())).collect::<Vec<_>>().join("\n\n") + "\n"
}

/// A code block that nothing in `text` can end.
fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}
