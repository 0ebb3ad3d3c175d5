//! Everything that configures Signoff: settings in layers, folder trust, and the Markdown that instructs the model.
//!
//! Each layer is read into a list of entries. A repository's entries pass through [`Project`], which holds back the
//! ones that the user has not trusted, and the rest are folded, weakest first, into [`Settings`].

mod api_key;
mod claude;
mod current;
mod dirs;
mod dollars;
mod edit;
mod entry;
mod error;
mod file;
mod folders;
mod front_matter;
mod headers;
mod hook;
mod instructions;
mod key_helper;
mod layer;
mod layers;
mod library;
mod mcp;
mod path_scope;
mod paths;
mod plugin;
mod provider;
mod resolve;
mod schema;
mod secrets;
mod settings;
mod shelves;
mod skill;
mod trust;
mod variables;

pub use api_key::ApiKey;
pub use dirs::{Dirs, Env, NoHome, project_root};
pub use edit::{Scope, save_api_key, save_model, save_provider};
pub use error::Error;
pub use file::write_private;
pub use headers::Headers;
pub use hook::{Handler, Hook, HookEvent};
pub use instructions::Instructions;
pub use library::{Agent, Library};
pub use mcp::{McpEntry, plain_server_name};
pub use plugin::Plugin;
pub use provider::{Cloud, Dialect, KeyCommand, Prices, Provider};
pub use settings::*;
pub use skill::{Piece, Skill};
pub use trust::Project;
