//! Every tool as the dispatcher sees it: the plain ones, and those here, which need more than a worksite.

mod action;
mod ask_user;
mod catalog;
mod explore;
mod fewest;
mod mcp;
mod propose_plan;
mod reading;
mod request_directory;
mod todo_write;
mod web_search;

pub(crate) use self::action::{Action, HelperRequest, Run, Toolbox, Yield};
pub(crate) use self::catalog::{for_editing, for_helpers, for_main, is_small, parse};
pub(crate) use self::explore::EXPLORER;
pub(crate) use self::mcp::is_worth_offering;
pub(crate) use self::reading::{Meaning, Piece, Reading, is_bare_patch, is_tool, read};
pub(crate) use self::web_search::search_on_offer;
