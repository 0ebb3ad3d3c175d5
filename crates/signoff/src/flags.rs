//! The flags that several commands share.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use signoff_protocol::{Mode, Which};

/// More would not fit on a card that compares them.
const MAX_ATTEMPTS: i64 = 20;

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
    /// Write a log to attach to a report. It holds no prompt, file content or key
    #[arg(long, global = true)]
    pub debug: bool,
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
