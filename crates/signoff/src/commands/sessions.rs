//! `signoff sessions`.

use clap::Subcommand;
use futures_util::StreamExt;
use signoff_engine::store_refusal;
use signoff_protocol::{Command, Event, Host, Reply, Session, Which, ask, counted};
use signoff_store::{Reader, Sessions};

use crate::exit::{Exit, Failure};
use crate::launch::Launch;
use crate::output::{self, DIM};

#[derive(Subcommand)]
pub enum Action {
    /// List them, newest first
    List,
    /// List those whose conversation holds a text
    Search { text: String },
    /// Print one as Markdown
    Export {
        /// [default: the latest]
        id: Option<String>,
    },
    /// Copy one, and print the copy's id
    Fork {
        /// [default: the latest]
        id: Option<String>,
    },
    /// Take one back to just before a turn, in both conversation and files
    Rewind {
        id: String,
        /// Counted from 1. Without it, the turns are listed
        turn: Option<usize>,
        /// Only the conversation
        #[arg(long, conflicts_with = "files")]
        conversation: bool,
        /// Only the files
        #[arg(long)]
        files: bool,
    },
}

pub async fn run(launch: Launch, action: Option<Action>) -> Result<Exit, Failure> {
    let store = Sessions::new(&launch.state());
    let log = |id: Option<String>| id.map_or_else(|| store.latest(), |id| store.find(&id)).map_err(store_refusal);
    match action.unwrap_or(Action::List) {
        Action::List => list(&launch, &store, None)?,
        Action::Search { text } => list(&launch, &store, Some(&text))?,
        Action::Export { id } => {
            let records = Reader::open(&log(id)?).map_err(store_refusal)?.records();
            output::print(signoff_engine::export(records).trim_end())?;
        }
        Action::Fork { id } => {
            let copy = store.fork(&log(id)?).map_err(store_refusal)?;
            output::print(&copy.file_stem().unwrap_or_default().to_string_lossy())?;
        }
        Action::Rewind { id, turn, conversation, files } => {
            let session = launch.engine(false).await?.0.open(Which::Resume(id).into()).await?;
            let rewound = rewind(&*session, turn, !files, !conversation).await;
            session.close().await;
            return rewound;
        }
    }
    Ok(Exit::Done)
}

fn list(launch: &Launch, store: &Sessions, search: Option<&str>) -> Result<(), Failure> {
    let sessions = store.list(&launch.settings.workspace, search).map_err(store_refusal)?;
    if launch.json {
        return Ok(output::print_json(&Reply::Sessions { sessions })?);
    }
    if sessions.is_empty() {
        output::note(if search.is_some() { "No session here holds that." } else { "This folder has no sessions." });
    }
    for session in sessions {
        let time = jiff::Timestamp::from_millisecond(session.updated_at).unwrap_or_default();
        let time = output::paint(DIM, time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M"));
        output::print(&format!("{}  {time}  {}", session.session_id, output::one_line(&session.title)))?;
    }
    Ok(())
}

async fn rewind(
    session: &dyn Session,
    number: Option<usize>,
    conversation: bool,
    files: bool,
) -> Result<Exit, Failure> {
    let (turns, status) = (session.ask(ask::Turns).await?, session.ask(ask::Status).await?);
    let Some(number) = number else {
        for (number, turn) in (1..).zip(turns) {
            let changed = output::paint(DIM, format!("({} changed)", counted(turn.files_changed, "file")));
            output::print(&format!("{number}  {} {changed}", output::one_line(&turn.request)))?;
        }
        return Ok(Exit::Done);
    };
    let turn = number.checked_sub(1).and_then(|index| turns.get(index));
    let turn = turn
        .ok_or_else(|| Failure::usage(format!("there is no turn {number}; it has {}", counted(turns.len(), "turn"))))?;
    let mut events = session.events(status.seq);
    session.send(Command::Rewind { turn: turn.turn, conversation, files }).await?;
    session.close().await;

    output::print(&format!("Back to before: {}", output::one_line(&turn.request)))?;
    while let Some(record) = events.next().await {
        if let Event::Undone { restored, conflicts, .. } = &record.event {
            output::print(&format!("Restored {}.", counted(restored.len(), "file")))?;
            if !conflicts.is_empty() {
                return Err(Failure::failed(format!("these were left as they are: {}", conflicts.join(", "))));
            }
        }
    }
    Ok(Exit::Done)
}
