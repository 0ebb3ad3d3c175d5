//! What Enter does with the composer's text: a message, a `!` command or a `/` command.

use signoff_protocol::{Command, CommandEntry, Mode, Query, Refusal, ask, first_line};

use super::{Done, Ui, changes, draft, inspect, sessions, settings};
use crate::transcript::Message;
use crate::view::{self, reports};
use crate::widget::Item;

/// Name, arguments, and what it does.
const BUILT_IN: [(&str, &str, &str); 28] = [
    ("help", "", "List commands and keys"),
    ("mode", "[MODE]", "Choose how much the agent may do"),
    ("model", "[NAME]", "Choose the model"),
    ("plan", "[TASK]", "Plan a task, or show the approved plan"),
    ("architect", "TASK", "Plan a task in one cheap request"),
    ("drafts", "[ID]", "Open a draft that was kept"),
    ("check", "", "Run the plan's checks again"),
    ("diff", "", "Show what this session changed"),
    ("review", "[FOCUS]", "Have the changes reviewed"),
    ("commit", "[NOTE]", "Commit the changes"),
    ("pr", "[NOTE]", "Open a pull request"),
    ("undo", "", "Revert the last turn that changed files"),
    ("redo", "", "Take back the last undo"),
    ("rewind", "", "Go back to before an earlier message"),
    ("continue", "", "Take up an unfinished turn"),
    ("skip", "", "Skip the running check or experiments"),
    ("compact", "[FOCUS]", "Summarise the conversation to make room"),
    ("context", "", "Show what fills the window"),
    ("cost", "", "Show tokens and cost"),
    ("init", "", "Draft AGENTS.md"),
    ("memory", "", "Read or forget memories"),
    ("mcp", "", "List MCP servers and their tools"),
    ("tasks", "", "List or stop background tasks"),
    ("permissions", "", "List the rules in force"),
    ("resume", "[ID]", "Open an earlier session"),
    ("clear", "", "Start a new session"),
    ("export", "[FILE]", "Save the transcript as Markdown"),
    ("quit", "", "Leave"),
];

/// These only print, so their names are printed too, as headings.
const REPORTS: [&str; 7] = ["diff", "context", "cost", "memory", "mcp", "tasks", "permissions"];

const KEYS: [(&str, &str); 13] = [
    ("enter", "Send; during a turn, steer it"),
    ("ctrl+j", "New line; so are alt+enter and \\ enter"),
    ("esc", "Interrupt"),
    ("ctrl+t", "Skip the running check or experiments"),
    ("shift+tab", "Change the mode"),
    ("@", "Attach a file or an image"),
    ("ctrl+v", "Paste a screenshot"),
    ("!", "Run a command yourself"),
    ("↑ ↓ ctrl+r", "Recall or search earlier messages"),
    ("ctrl+g", "Write in your editor"),
    ("ctrl+o", "Show a call in full"),
    ("ctrl+c", "Clear the text; twice, leave"),
    ("ctrl+d", "Leave"),
];

/// A command's name and arguments. `/usr/bin is missing` is no command.
fn split(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('/')?;
    let (name, arguments) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (!name.is_empty() && !name.contains('/')).then_some((name, arguments.trim()))
}

/// A built-in command with nothing after it but a name to look up, which is quickly typed again.
fn is_bare_command(text: &str) -> bool {
    let is_built_in = |name: &str| BUILT_IN.iter().any(|command| command.0 == name);
    split(text).is_some_and(|(name, arguments)| is_built_in(name) && !arguments.contains(char::is_whitespace))
}

pub fn is_command(text: &str) -> bool {
    split(text).is_some() || text.starts_with('!')
}

/// Text that is refused goes back into the composer, unless it is only a command's name.
pub async fn submit(ui: Ui, text: String) -> Done {
    let result = if is_command(&text) { run_command(ui.clone(), text.clone()).await } else { say(&ui, &text).await };
    if result.is_err() && !is_bare_command(&text) && text != "!" {
        ui.update(move |app| app.composer.restore(&text));
    }
    result
}

/// Runs a command that was typed at a card. If it is refused, what followed its name is not lost.
pub async fn run_at_card(ui: Ui, text: String) -> Done {
    let result = run_command(ui.clone(), text.clone()).await;
    if result.is_err() && !is_bare_command(&text) && text.contains(char::is_whitespace) {
        ui.update(move |app| app.paste(&text));
    }
    result
}

async fn run_command(ui: Ui, text: String) -> Done {
    match (split(&text), text.strip_prefix('!').unwrap_or_default().trim()) {
        (Some((name, arguments)), _) => run(&ui, name, arguments, &text).await,
        (None, "") => Err(Refusal::invalid("Put a command after the !, as in !git status.")),
        (None, command) => ui.send(Command::RunShell { command: command.to_owned() }).await,
    }
}

async fn say(ui: &Ui, text: &str) -> Done {
    // Taken before anything else is awaited, so that a message is not overtaken by the keys that follow it.
    let _in_order = ui.queue.lock().await;
    let (session, typed) = (ui.session().await?, text.to_owned());
    let images = ui.read(move |app| {
        let images = app.composer.images_in(&typed);
        app.transcript.queue.unlogged = Some(Message { text: typed, images: images.clone() });
        images
    });
    let message = Command::UserMessage { text: text.to_owned(), images: images.await? };
    let result = ui.waiting("Working", session.send(message)).await;
    if result.is_err() {
        ui.update(|app| app.transcript.queue.unlogged = None);
    }
    result
}

async fn run(ui: &Ui, name: &str, arguments: &str, text: &str) -> Done {
    let given = (!arguments.is_empty()).then(|| arguments.to_owned());
    if REPORTS.contains(&name) {
        ui.print(view::said(text));
    }
    match name {
        "help" => help(ui).await,
        "mode" => settings::mode(ui, arguments).await,
        "model" => settings::model(ui, arguments).await,
        "plan" if given.is_none() => inspect::plan(ui).await,
        "plan" => {
            ui.send(Command::SetMode { mode: Mode::Plan }).await?;
            say(ui, arguments).await
        }
        "architect" => {
            let task = given.ok_or_else(|| Refusal::invalid("Say what to plan: /architect TASK"))?;
            ui.send(Command::DraftPlan { task }).await
        }
        "drafts" => draft::drafts(ui, arguments).await,
        "diff" => changes::diff(ui.clone(), None).await,
        "review" | "commit" | "pr" | "init" | "check" => say(ui, text).await,
        "undo" => super::undo::undo(ui.clone(), None).await,
        "redo" => super::undo::redo(ui).await,
        "rewind" => changes::rewind(ui).await,
        "continue" => ui.send(Command::Continue).await,
        "skip" => ui.send(Command::SkipCheck).await,
        "compact" => ui.send(Command::Compact { focus: given }).await,
        "context" => inspect::report(ui, Query::Context).await,
        "cost" => inspect::report(ui, Query::Status).await,
        "mcp" => inspect::report(ui, Query::McpServers).await,
        "permissions" => inspect::report(ui, Query::Permissions).await,
        "memory" => inspect::memories(ui).await,
        "tasks" => inspect::tasks(ui).await,
        "resume" => sessions::resume(ui, arguments).await,
        "clear" => sessions::clear(ui).await,
        "export" => inspect::export(ui, arguments).await,
        "quit" | "exit" => {
            ui.leave(Ok(()));
            Ok(())
        }
        _ if own_commands(ui).await?.iter().any(|command| command.name == name) => say(ui, text).await,
        _ => Err(Refusal::invalid(format!(
            "There is no command /{name}. To send this as a message, start with a space."
        ))),
    }
}

/// The user's commands and skills, but for those that a built-in command hides.
async fn own_commands(ui: &Ui) -> Done<Vec<CommandEntry>> {
    let mut commands = ui.query_quietly(ask::Commands).await?;
    commands.retain(|command| BUILT_IN.iter().all(|built_in| built_in.0 != command.name));
    Ok(commands)
}

pub async fn complete_command(ui: Ui) -> Done {
    let item = |name: &str, description: &str| Item::new(format!("/{name}"), description, format!("/{name}"));
    let mut items: Vec<_> = BUILT_IN.iter().map(|(name, _, description)| item(name, description)).collect();
    items.extend(own_commands(&ui).await?.iter().map(|command| item(&command.name, &command.description)));
    ui.update(|app| {
        if let Some((completion, editor)) = app.completion() {
            completion.offer_commands(editor, items);
        }
    });
    Ok(())
}

async fn help(ui: &Ui) -> Done {
    let usage = |name: &str, arguments: &str| format!("/{name} {arguments}").trim_end().to_owned();
    let built_in = BUILT_IN.map(|(name, arguments, description)| (usage(name, arguments), description));
    let row = |command: &CommandEntry| {
        (usage(&command.name, command.argument_hint.as_deref().unwrap_or("")), first_line(&command.description, 100))
    };
    let own: Vec<_> = own_commands(ui).await?.iter().map(row).collect();
    let mut lines = view::section("Commands", reports::glossary(&built_in));
    lines.extend(view::section("Your commands and skills", reports::glossary(&own)));
    lines.extend(view::section("Keys", reports::glossary(&KEYS)));
    ui.print(lines);
    Ok(())
}
