//! `--debug`: a log of what Signoff did, for a user to attach to a report.
//!
//! Events hold names, codes, sizes and times, and never a prompt, a file's content, a command or a header. Without the
//! flag nothing listens, and an event costs one comparison.

mod file;

use std::env::consts::{ARCH, OS};
use std::io::{self, Write};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use signoff_config::{Dirs, Env, Settings};
use signoff_secrets::{Origins, Secrets};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use self::file::LogFile;
use crate::exit::Failure;
use crate::output::{self, DIM};

/// Longer than any event is by design, so only a name that came from outside is cut.
const MAX_LINE_BYTES: usize = 1_000;

static LOG: OnceLock<Arc<Log>> = OnceLock::new();

struct Log {
    file: Mutex<LogFile>,
    /// Those of the environment, until the settings have been read.
    secrets: Mutex<Secrets>,
}

/// Opens a new log, and says on stderr where it is. `command` is the name of the subcommand.
pub fn start(command: &str) -> Result<(), Failure> {
    let folder = Dirs::find().map_err(Failure::usage)?.state.join("debug");
    let file = LogFile::create_in(&folder)
        .map_err(|error| Failure::failed(format!("cannot write a debug log in {}: {error}", folder.display())))?;
    output::note(&output::paint(DIM, format!("Debug log: {}", file.path().display())));

    let variables = Env::of_process().iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let secrets = Secrets::new(Origins { variables, ..Origins::default() });
    let log = LOG.get_or_init(|| Arc::new(Log { file: Mutex::new(file), secrets: Mutex::new(secrets) }));
    // A full disk must not put complaints onto the terminal UI.
    let lines = tracing_subscriber::fmt::layer().with_writer(log.clone()).log_internal_errors(false);
    // Other crates' events quote requests and headers.
    let own_events = Targets::new().with_target("signoff", Level::DEBUG);
    let subscriber = tracing_subscriber::registry().with(lines).with(own_events);
    tracing::subscriber::set_global_default(subscriber).map_err(Failure::failed)?;

    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // Its message may quote the text that was being worked on.
        tracing::error!(at = panic.location().map(tracing::field::display), "panic");
        usual_hook(panic);
    }));
    tracing::info!(version = env!("CARGO_PKG_VERSION"), os = OS, arch = ARCH, command, "launch");
    Ok(())
}

/// Masks the secrets that `settings` know of from now on, and logs where each setting came from, without its value.
pub fn note_settings(settings: &Settings) {
    let Some(log) = LOG.get() else { return };
    *log.secrets.lock() = settings.secrets();
    for path in settings.protected_paths.iter().filter(|path| path.is_file()) {
        tracing::debug!(?path, "settings file");
    }
    for setting in &settings.in_force {
        tracing::debug!(key = setting.key, source = setting.source, "setting");
    }
    tracing::info!(
        workspace = ?settings.workspace,
        rules = settings.rules.len(),
        hooks = settings.hooks.len(),
        mcp_servers = settings.mcp_servers.len(),
        plugins = settings.plugins.len(),
        awaiting_trust = settings.awaiting_trust.len(),
        warnings = settings.warnings.len(),
        "settings loaded"
    );
}

impl Write for &Log {
    /// The subscriber hands over each event whole, so no secret is split between two calls.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let masker = self.secrets.lock().masker();
        let line = output::one_line(masker.mask(&String::from_utf8_lossy(event)).trim_end());
        self.file.lock().append(&line[..line.floor_char_boundary(MAX_LINE_BYTES)])?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
