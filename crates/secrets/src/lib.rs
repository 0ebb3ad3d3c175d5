//! Internal to Signoff: which files and values are secret, and masking them.
//!
//! Files that no tool needs are hidden, and [`Secrets`] tells the gate and the sandbox which those are. The values in
//! them, in tools' logins and in the environment are masked in whatever goes to a provider, the log or a front end.
//! [`Grants`] holds the exceptions that the user has made.

mod data;
mod files;
mod grants;
mod judge;
mod masker;
mod parse;
mod secrets;
mod sources;
mod spellings;
mod stream;

pub use files::{is_env_file, is_home_secret, is_login_file, is_part_of_a_tool};
pub use grants::{Granted, Grants};
pub use masker::{MaskWritten, Masker};
pub use parse::variables_in;
pub use secrets::{Origins, Secrets};
pub use stream::Stream;
