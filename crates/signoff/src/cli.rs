//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use signoff_protocol::{Mode, Which};

use crate::commands::{drafts, mcp, memory, sessions, trust, undo, verify};

/// More would not fit on a card that compares them.
const MAX_ATTEMPTS: i64 = 20;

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

#[derive(Subcommand)]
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

/// For every command.
#[derive(Args, Clone)]
#[command(about = None, long_about = None)]
pub struct General {
    /// Work in this folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub folder: Option<PathBuf>,
    /// Print JSON: for a turn, one event a line
    #[arg(long, global = true)]
    pub json: bool,
    /// Trust this folder's own settings, for this run only
    #[arg(long, global = true)]
    pub trust: bool,
}

/// What becomes of the receipt of a turn with no UI.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct ReceiptFlags {
    /// Also write the receipt there, as Markdown
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Exit 5 unless the change is proven, or needs no proof
    #[arg(long)]
    pub require_proof: bool,
}

// These are not global, because clap would then drop a `--deny` before the command in favour of one after it.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Session")]
pub struct Flags {
    /// The model; `signoff models` lists them
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub model: Option<String>,
    /// How much the agent may do [default: plan]
    #[arg(long, value_parser = modes(&Mode::ALL))]
    pub mode: Option<Mode>,
    /// Go on with this folder's latest session
    #[arg(long = "continue", conflicts_with_all = ["resume", "worktree"])]
    pub latest: bool,
    /// Go on with that session; the start of its id is enough
    #[arg(long, value_name = "ID", conflicts_with = "worktree")]
    pub resume: Option<String>,
    /// Approve proposed plans, but not amendments or network commands. Apply a draft whose checks pass
    #[arg(long, value_name = "MODE", value_parser = modes(&Mode::AFTER_APPROVAL))]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "build", hide_possible_values = true)]
    pub approve: Option<Mode>,
    /// Make up to N drafts of a task or plan, and stop at the first that is proven
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_ATTEMPTS))]
    pub attempts: Option<u32>,
    /// Have a fresh agent write tests from the request, and run them on the change
    #[arg(long)]
    pub challenge: bool,
    /// Accept amendments to a plan in these paths
    #[arg(long, value_name = "GLOB")]
    pub scope: Vec<String>,
    /// A command that must pass, whatever the plan says
    #[arg(long, value_name = "COMMAND")]
    pub check: Vec<String>,
    /// Allow what the rule matches, such as 'Bash(cargo test *)'
    #[arg(long, value_name = "RULE")]
    pub allow: Vec<String>,
    /// Deny what the rule matches, in every mode
    #[arg(long, value_name = "RULE")]
    pub deny: Vec<String>,
    /// Work in this folder too
    #[arg(long, value_name = "DIR")]
    pub add_dir: Vec<PathBuf>,
    /// Work on a new branch, in a git worktree of its own
    #[arg(long)]
    pub worktree: bool,
    /// Stop a turn after this many model requests
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_steps: Option<u32>,
    /// Stop a turn once it has cost this much
    #[arg(long, value_name = "USD", value_parser = dollars)]
    pub max_cost: Option<f64>,
    /// Any setting; a value that is not TOML is text
    #[arg(short = 'c', value_name = "KEY=VALUE")]
    pub settings: Vec<String>,
}

impl Flags {
    /// These, and then those that follow the command.
    pub fn and(self, later: Self) -> Self {
        Self {
            model: later.model.or(self.model),
            mode: later.mode.or(self.mode),
            latest: later.latest || self.latest,
            resume: later.resume.or(self.resume),
            approve: later.approve.or(self.approve),
            attempts: later.attempts.or(self.attempts),
            challenge: later.challenge || self.challenge,
            scope: [self.scope, later.scope].concat(),
            check: [self.check, later.check].concat(),
            allow: [self.allow, later.allow].concat(),
            deny: [self.deny, later.deny].concat(),
            add_dir: [self.add_dir, later.add_dir].concat(),
            worktree: later.worktree || self.worktree,
            max_steps: later.max_steps.or(self.max_steps),
            max_cost: later.max_cost.or(self.max_cost),
            settings: [self.settings, later.settings].concat(),
        }
    }

    pub fn which(&self) -> Which {
        match &self.resume {
            Some(id) => Which::Resume(id.clone()),
            None if self.latest => Which::Latest,
            None => Which::New,
        }
    }
}

fn modes(modes: &'static [Mode]) -> impl TypedValueParser<Value = Mode> {
    let values = modes.iter().map(|mode| PossibleValue::new(<&str>::from(mode)).help(mode.description()));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<Mode>())
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse().ok().filter(|amount: &f64| amount.is_finite() && *amount > 0.0);
    amount.ok_or("give an amount above 0, such as 2.50")
}
