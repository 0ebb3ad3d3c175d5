//! Answering the engine's questions: tools, amendments, folders, and the model's own.

use signoff_protocol::{Answer, ApprovalResponse, Command, Question, RefusalCode};

use super::{Done, Ui};
use crate::view;
use crate::widget::{Choice, Dialog, Item};

/// Asks until the engine accepts an answer. The flow is dropped if the question is withdrawn.
pub async fn answer_question(ui: Ui, request_id: String, question: Question) -> Done {
    loop {
        let mut response = match ui.ask(dialog(&question), choices(&question)).await {
            Choice::Chose(response) => response,
            Choice::Typed(text) if matches!(question, Question::Question { .. }) => with_text(Answer::Text, text),
            Choice::Typed(text) => with_text(Answer::No, text),
            Choice::Cancelled => return ui.send(Command::Interrupt).await,
        };
        if let (Answer::Always, Question::Tool { rules, .. }) = (response.answer, &question) {
            let dialog = Dialog::new("Save these rules? You can edit them, one a line").or_text("", "save");
            let Some(text) = ui.ask_text(dialog.holding(&rules.join("\n"))).await else { continue };
            response.rules =
                Some(text.lines().map(str::trim).filter(|rule| !rule.is_empty()).map(Into::into).collect());
        }
        if respond(&ui, Command::ApprovalResponse { request_id: request_id.clone(), response }).await {
            return Ok(());
        }
    }
}

/// Returns whether the request is over. If not, the user has been told why.
pub async fn respond(ui: &Ui, response: Command) -> bool {
    match ui.send(response).await {
        Err(refusal) if refusal.code != RefusalCode::StaleRequest => {
            ui.print(view::error(&refusal.message));
            false
        }
        _ => true,
    }
}

fn with_text(answer: Answer, text: String) -> ApprovalResponse {
    ApprovalResponse { text: Some(text), ..answer.into() }
}

fn dialog(question: &Question) -> Dialog {
    let title = match question {
        Question::Question { .. } => return Dialog::new("").request("interrupt").or_text("Type your answer", "send"),
        Question::Tool { command: Some(_), .. } => "Run this command?",
        Question::Tool { diff: Some(_), .. } => "Make this edit?",
        Question::Tool { .. } => "Allow this?",
        Question::Amendment { .. } => "Add this to the plan?",
        Question::Directory { .. } => "Open this folder to the agent?",
    };
    let refusal = choices(question).iter().position(|item| matches!(item.value.answer, Answer::No | Answer::PutBack));
    let dialog = Dialog::new(title).request("interrupt").yes_and_no(0, refusal);
    dialog.or_text("Or type what to do instead", "refuse, and send this")
}

fn choices(question: &Question) -> Vec<Item<ApprovalResponse>> {
    let item = |label: &str, detail: &str, answer: Answer| Item::new(label, detail, answer.into());
    let no = item("No", "", Answer::No);
    match question {
        Question::Tool { rules, .. } if rules.is_empty() => vec![item("Yes", "", Answer::Once), no],
        Question::Tool { rules, .. } => vec![
            item("Yes", "", Answer::Once),
            item("Yes, for this session", &rules.join(", "), Answer::Session),
            item("Yes, always", "Shows the rule first", Answer::Always),
            no,
        ],
        Question::Amendment { made_by, folders, .. } => {
            let mut items = vec![item("Accept", "", Answer::Accept)];
            if !folders.is_empty() {
                let places =
                    folders.iter().map(|folder| if folder == "*" { "Any file in the top folder" } else { folder });
                items.push(item("Accept the folder too", &places.collect::<Vec<_>>().join(", "), Answer::AcceptFolder));
            }
            items.extend(match made_by {
                None => vec![no],
                Some(_) => vec![
                    item("Put back", "A copy is saved first", Answer::PutBack),
                    item("That was me", "Kept, and left out of undo", Answer::Mine),
                ],
            });
            items
        }
        Question::Directory { .. } => vec![item("Yes, for this session", "", Answer::Session), no],
        Question::Question { options, .. } => {
            options.iter().map(|option| Item::new(option, "", with_text(Answer::Text, option.clone()))).collect()
        }
    }
}
