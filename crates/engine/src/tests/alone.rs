//! Checks and calls, run on the parts alone.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::RwLock;
use serde_json::json;
use signoff_config::{Dirs, Env, Overrides, Settings};
use signoff_mcp::Mcp;
use signoff_protocol::{CheckPhase, Event, MAIN_AGENT, Mode, Task};
use signoff_provider::Model;
use signoff_workspace::Tracker;
use tempfile::TempDir;

use crate::crew::{Crew, Materials, Shared};
use crate::journal::Journal;
use crate::policy::Policy;
use crate::stores::{sessions_of, state_of};
use crate::worksite::{Worksite, new_gate, tool_context};

/// The parts, in a turn, in an empty workspace.
struct Bench {
    parts: Crew,
    workspace: PathBuf,
    _folder: TempDir,
}

impl Bench {
    async fn in_mode(mode: Mode) -> Self {
        let folder = TempDir::new().unwrap();
        let (dirs, workspace) = (Dirs::new(folder.path().join("home"), folder.path()), folder.path().join("work"));
        fs::create_dir(&workspace).unwrap();
        fs::create_dir_all(dirs.config_file().parent().unwrap()).unwrap();
        let server = signoff_testkit::Server::start(|_| signoff_testkit::Response::text("No model is asked."));
        let config = format!("sandbox = 'off'\n[provider.unused]\nbase_url = 'http://127.0.0.1:{}'", server.port());
        fs::write(dirs.config_file(), config).unwrap();
        let settings = Arc::new(Settings::load_with(&dirs, &workspace, &Overrides::default(), Env::default()).unwrap());

        let journal = Arc::new(Journal::open(&sessions_of(&settings).fresh().unwrap(), settings.secrets()).unwrap().0);
        journal.record(Event::ModeChanged { mode }).unwrap();
        journal.record(Event::TurnStarted { task: Task::Chat }).unwrap();
        let gate = Arc::new(RwLock::new(new_gate(&settings).unwrap()));
        let tools = tool_context(&settings, &gate, journal.id()).unwrap();
        let tier = tools.sandbox.tier();
        let tracker = Tracker::new(tools.workspace.clone(), &state_of(&settings), journal.id());
        let (shared, worksite) = Shared::new(Materials {
            policy: Policy::default(),
            worksite: Worksite::new(tools, gate, tier, tracker, journal.clone()),
            model: Model::find(&settings, Some("unused/model")).await.unwrap(),
            hooks: signoff_hooks::Hooks::new(
                &settings,
                journal.id(),
                journal.path(),
                Default::default(),
                journal.secrets.clone(),
            )
            .unwrap(),
            mcp: Mcp::start(&settings, &Default::default()),
            git_summary: None,
            settings,
            journal,
        });
        let parts = Crew::new(&shared, worksite);
        Self { parts, workspace, _folder: folder }
    }

    /// Says whether it went through.
    async fn write(&self, path: &str) -> bool {
        let arguments = json!({"path": path, "content": "text\n"});
        !self.parts.turns.agents.call(MAIN_AGENT, "write_file", arguments).await.unwrap().is_error
    }

    async fn has_passed_now(&self, check: &str) -> bool {
        let revision = self.parts.worksite.revision().await.unwrap().number;
        let run = self.parts.turns.journal.read_turn(|turn| turn.checked[check].clone());
        run.exit_code() == Some(0) && !run.is_outdated_at(revision)
    }
}

#[tokio::test]
async fn a_call_is_carried_out_and_booked_only_where_the_mode_allows_it() {
    for (mode, is_allowed) in [(Mode::Plan, false), (Mode::AcceptEdits, true)] {
        let bench = Bench::in_mode(mode).await;
        assert_eq!(bench.write("notes.txt").await, is_allowed);
        assert_eq!(bench.workspace.join("notes.txt").exists(), is_allowed);
        assert_eq!(bench.parts.worksite.turn_changed_files().await.unwrap(), is_allowed);
    }
}

#[tokio::test]
async fn a_check_has_passed_only_until_anybody_changes_the_tree() {
    let (bench, check) = (Bench::in_mode(Mode::Full).await, "test -f notes.txt");
    let run = async || bench.parts.checks.run(check, CheckPhase::After).await.unwrap().exit_code;
    assert_eq!(run().await, Some(1));

    assert!(bench.write("notes.txt").await);
    assert_eq!(run().await, Some(0));
    assert!(bench.has_passed_now(check).await);

    fs::write(bench.workspace.join("saved-by-the-user.txt"), "text\n").unwrap();
    assert!(!bench.has_passed_now(check).await);
}
