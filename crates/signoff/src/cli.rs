//! The commands of the command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::commands::{drafts, mcp, memory, sessions, trust, undo, verify};
use crate::flags::{Flags, General, ReceiptFlags};

const EXIT_CODES: &str = "Exit codes: 0 done; 1 failed; 2 bad usage, settings or plan file; 3 needs a person; \
    4 the checks fail; 5 not proven; 130 interrupted.";

const VERIFY_EXIT_CODES: &str =
    "Exit codes: 0 proven, or no source changed; 2 bad usage or settings; 4 the checks fail; 5 not proven.";

/// A coding agent that you approve once. With no command, it opens the terminal UI.
#[derive(Parser)]
#[command(name = "signoff", version, after_help = EXIT_CODES, max_term_width = 110, disable_help_subcommand = true)]
pub struct Cli {
    /// The first message
    pub prompt: Option<String>,
    #[command(flatten)]
    pub general: General,
    #[command(flatten)]
    pub flags: Flags,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Command {
    /// Run one turn with no UI. Piped input is added to the prompt
    #[command(after_help = EXIT_CODES)]
    Run {
        /// What to do. With --continue or --resume it may be left out
        prompt: Vec<String>,
        #[command(flatten)]
        receipt: ReceiptFlags,
        #[command(flatten)]
        flags: Flags,
    },
    /// Make a vetted plan, print it and save it
    Plan {
        /// What to plan. Piped input is added to it
        task: Vec<String>,
        /// Also write the plan there
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Approve a saved plan, build it, run its checks and print the receipt
    #[command(after_help = EXIT_CODES)]
    Apply {
        /// The plan file [default: the latest plan made here]
        file: Option<PathBuf>,
        #[command(flatten)]
        receipt: ReceiptFlags,
        #[command(flatten)]
        flags: Flags,
    },
    /// Show whether the tests cover the work in this tree, whoever made it. Needs no model
    #[command(after_help = VERIFY_EXIT_CODES)]
    Verify(verify::Options),
    /// List, show, try, apply or drop this folder's drafts
    Drafts {
        #[command(subcommand)]
        action: Option<drafts::Action>,
    },
    /// Show, then revert, what the last turn changed. Each undo goes a turn further back
    Undo(undo::Options),
    /// Show, then take back, the last undo
    Redo {
        /// Do it without asking
        #[arg(short, long)]
        yes: bool,
    },
    /// Serve the web UI and the WebSocket API on loopback
    Serve {
        /// The port [default: a free one, the same for this folder each time]
        #[arg(long, default_value_t = 0, hide_default_value = true)]
        port: u16,
        #[command(flatten)]
        flags: Flags,
    },
    /// Speak the Agent Client Protocol on stdio, for editors
    Acp {
        #[command(flatten)]
        flags: Flags,
    },
    /// Show the verdict that a call would get, and what decides it
    Explain {
        /// Such as 'Bash(git push)' or 'Edit(src/main.rs)'
        call: String,
        #[command(flatten)]
        flags: Flags,
    },
    /// Check the provider, the sandbox and the settings
    Doctor {
        #[command(flatten)]
        flags: Flags,
    },
    /// List the models that your providers offer
    Models {
        /// Instead, update the catalogue of limits and prices from LiteLLM's list, or from a copy of it
        #[arg(long, value_name = "URL|FILE", num_args = 0..=1, default_missing_value = signoff_provider::CATALOGUE_SOURCE)]
        refresh: Option<String>,
        #[command(flatten)]
        flags: Flags,
    },
    /// List, search, export, fork or rewind this folder's sessions
    Sessions {
        #[command(subcommand)]
        action: Option<sessions::Action>,
    },
    /// List or edit what the agent remembers
    Memory {
        #[command(subcommand)]
        action: Option<memory::Action>,
    },
    /// Add, list, remove or log in to MCP servers
    Mcp {
        #[command(subcommand)]
        action: Option<mcp::Action>,
    },
    /// Show what this folder's own settings would turn on, and trust them
    Trust(trust::Options),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(hide = true)]
    Man,
}
