//! Answering the engine's questions: tools, amendments, folders, and the model's own.

use signoff_protocol::{Answer, AnswerChoice, ApprovalResponse, Command, Question, RefusalCode, Wording};

use super::changes::show_all_lines;
use super::{Done, Ui};
use crate::view;
use crate::widget::{Choice, Dialog, Item};

/// Asks until the engine accepts an answer. The flow is dropped if the question is withdrawn.
pub async fn answer_question(ui: Ui, request_id: String, question: Question) -> Done {
    // They stay as the user edited them, even if they are refused.
    let mut rules = match &question {
        Question::Tool { rules, .. } => rules.join("\n"),
        _ => String::new(),
    };
    loop {
        let mut response = match ui.ask(dialog(&question), choices(&question)).await {
            Choice::Chose(Some(response)) => response,
            Choice::Chose(None) => {
                show_all_lines(&ui, &request_id).await;
                continue;
            }
            Choice::Typed(text) if matches!(question, Question::Question { .. }) => with_text(Answer::Text, text),
            Choice::Typed(text) => with_text(Answer::No, text),
            Choice::Cancelled => return ui.send(Command::Interrupt).await,
        };
        if response.answer == Answer::Always {
            let dialog = Dialog::new("Save these rules? You can edit them, one a line").or_text("", "save");
            let Some(text) = ui.ask_text(dialog.holding(&rules)).await else { continue };
            rules.clone_from(&text);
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
    let view = question.view();
    let dialog = Dialog::new(view.prompt).request("interrupt");
    if matches!(question, Question::Question { .. }) {
        return dialog.or_text("Type your answer", "send");
    }
    let refusal = view.choices.iter().position(|choice| matches!(choice.answer, Answer::No | Answer::PutBack));
    dialog.yes_and_no(0, refusal).or_text("Or type what to do instead", "refuse, and send this")
}

/// The one that is no answer shows all lines.
fn choices(question: &Question) -> Vec<Item<Option<ApprovalResponse>>> {
    let item = |AnswerChoice { answer, label, detail, text }| {
        Item::new(label, detail, Some(ApprovalResponse { text, ..answer.into() }))
    };
    let is_abridged = matches!(question, Question::Amendment { abridged: Some(_), .. });
    let show_all = is_abridged.then(|| Item::worded(Wording::SHOW_ALL, None));
    question.view().choices.into_iter().map(item).chain(show_all).collect()
}
