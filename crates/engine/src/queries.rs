//! The queries that need no session.

use std::sync::Arc;

use signoff_config::Settings;
use signoff_protocol::{CommandEntry, Query, Refusal, RefusalCode, Reply, Status, Usage};
use signoff_store::StoreError;
use signoff_workspace::{Undo, Workspace};

use crate::background::blocking;
use crate::drafts::KeptDrafts;
use crate::models::find_model;
use crate::stores::{memories_of, sessions_of, state_of};

/// The commands that a session carries out when it gets them as a message: name, arguments, and what each does.
const BUILT_IN_COMMANDS: [(&str, Option<&str>, &str); 5] = [
    ("review", Some("[FOCUS]"), "Have the changes reviewed"),
    ("commit", Some("[NOTE]"), "Commit the changes"),
    ("pr", Some("[NOTE]"), "Open a pull request"),
    ("init", None, "Draft AGENTS.md"),
    ("check", None, "Run the plan's checks again"),
];

pub(crate) async fn answer(settings: Arc<Settings>, query: Query) -> Result<Reply, Refusal> {
    Ok(match query {
        Query::Models => {
            let (models, problems) = signoff_provider::list_models(&settings).await;
            Reply::Models { models, problems }
        }
        // What a new session would start with.
        Query::Status => {
            let model = find_model(&settings, settings.model.as_deref()).await?.name().to_owned();
            Reply::Status(Status {
                mode: settings.mode,
                model,
                running: false,
                plan: None,
                usage: Usage::default(),
                seq: 0,
                opened_at: 0,
            })
        }
        Query::Drafts => Reply::Drafts { drafts: blocking(move || KeptDrafts::of(settings).list()).await },
        Query::Draft { draft_id } => Reply::Draft(Box::new(KeptDrafts::of(settings).card(draft_id.as_deref()).await?)),
        Query::DraftFile { draft_id, path } => draft_file(KeptDrafts::of(settings).file(&draft_id, path).await?),
        query => blocking(move || answer_from_disk(&settings, query)).await?,
    })
}

pub(crate) fn draft_file(contents: [Option<Vec<u8>>; 2]) -> Reply {
    let [before, after] = contents.map(|bytes| bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()));
    Reply::DraftFile { before, after }
}

fn answer_from_disk(settings: &Settings, query: Query) -> Result<Reply, Refusal> {
    let workspace = || Workspace::open(&settings.workspace).map_err(Refusal::failed);
    Ok(match query {
        Query::Sessions { search } => {
            let sessions = sessions_of(settings).list(&settings.workspace, search.as_deref());
            Reply::Sessions { sessions: sessions.map_err(store_refusal)? }
        }
        Query::PromptHistory => {
            Reply::PromptHistory { prompts: sessions_of(settings).prompts().map_err(store_refusal)? }
        }
        Query::Providers => Reply::Providers { providers: signoff_provider::built_in_providers(settings) },
        Query::CompleteFile { text } => Reply::CompleteFile { paths: workspace()?.complete(&text) },
        Query::Commands => Reply::Commands { commands: commands(settings) },
        Query::Memories => Reply::Memories { memories: memories_of(settings).list().map_err(store_refusal)? },
        Query::UndoPreview { receipt: None } => {
            Reply::UndoPreview(Undo::last_turn(&workspace()?, &state_of(settings)).preview().map_err(undo_refusal)?)
        }
        Query::RedoPreview => {
            Reply::RedoPreview(Undo::last_undo(&workspace()?, &state_of(settings)).preview().map_err(undo_refusal)?)
        }
        Query::PlanToText { plan } => Reply::PlanToText { text: signoff_plan::to_markdown(&plan) },
        Query::PlanFromText { text } => {
            Reply::PlanFromText { plan: signoff_plan::parse(&text).map_err(Refusal::invalid)? }
        }
        _ => return Err(Refusal::invalid("this query is about one session; open a session first")),
    })
}

/// The user's own commands, as they are on disk now, then the built-in ones that they do not hide.
pub(crate) fn commands(settings: &Settings) -> Vec<CommandEntry> {
    let mut commands = settings.current_library().commands();
    for (name, hint, description) in BUILT_IN_COMMANDS {
        if commands.iter().all(|own| own.name != name) {
            let (name, description) = (name.to_owned(), description.to_owned());
            commands.push(CommandEntry { name, description, argument_hint: hint.map(str::to_owned) });
        }
    }
    commands
}

pub(crate) fn undo_refusal(error: signoff_workspace::Error) -> Refusal {
    let code = match error {
        signoff_workspace::Error::StalePreview => RefusalCode::StaleRequest,
        signoff_workspace::Error::NotInPreview(_) => RefusalCode::Invalid,
        _ => RefusalCode::Failed,
    };
    Refusal::new(code, error)
}

pub fn store_refusal(error: StoreError) -> Refusal {
    let code = match error {
        StoreError::Locked(_) => RefusalCode::Busy,
        StoreError::NoSuchSession(_) | StoreError::NoSessions | StoreError::NoSuchMemory(_) => RefusalCode::NotFound,
        StoreError::Elsewhere { .. } | StoreError::MaybeMoved { .. } => RefusalCode::NotFound,
        StoreError::Ambiguous(_) | StoreError::MemoryLength { .. } => RefusalCode::Invalid,
        StoreError::Io { .. } | StoreError::TooNew { .. } | StoreError::Database { .. } => RefusalCode::Failed,
    };
    Refusal::new(code, error)
}
