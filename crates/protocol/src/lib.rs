//! The vocabulary that every part of Signoff shares: commands and queries in, events out.
//!
//! The JSON form of these types is public and stored in session logs, so it only ever gains variants and
//! defaulted fields. The Rust API is internal.

mod abridge;
pub mod ask;
mod cause;
mod choices;
mod command;
mod diff;
mod draft;
mod effect;
mod escapes;
mod event;
mod host;
mod hosts;
pub mod markdown;
mod message;
mod mode;
mod plan;
mod proof;
mod query;
mod receipt;
mod receipt_view;
mod request;
mod rule;
mod text;
mod tool_names;
mod turn;
mod usage;
mod verdict;

pub use abridge::abridge;
pub use cause::*;
pub use choices::*;
pub use command::*;
pub use diff::*;
pub use draft::*;
pub use effect::*;
pub use escapes::{Escapes, without_escapes};
pub use event::*;
pub use host::*;
pub use hosts::*;
pub use message::*;
pub use mode::*;
pub use plan::*;
pub use proof::*;
pub use query::*;
pub use receipt::*;
pub use receipt_view::*;
pub use request::*;
pub use rule::*;
pub use text::*;
pub use tool_names::*;
pub use turn::*;
pub use usage::*;
pub use verdict::*;
