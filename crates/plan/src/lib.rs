//! Internal to Signoff: plan files, vetting, what the architect is shown, and the receipt.
//!
//! Nothing here talks to a model or runs a check.

mod check_command;
mod evidence;
mod file;
mod flags;
mod news;
mod receipt;
mod report;
mod schema;
mod survey;
mod unwritten;
mod vet;
mod written;
mod yaml_traps;

pub use check_command::check_command;
pub use evidence::Evidence;
pub use file::{FileError, latest, parse, read, save, to_markdown, write};
pub use flags::is_test_file;
pub use news::news;
pub use receipt::receipt;
pub use report::report;
pub use schema::parameters;
pub use survey::{Shown, Survey};
pub use unwritten::unwritten_test;
pub use vet::{Knowledge, not_installed, vet};
pub use written::{JsonError, from_json, from_reply};
