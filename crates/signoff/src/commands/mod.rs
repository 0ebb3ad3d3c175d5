//! The commands that run no turn, a file each.

pub mod doctor;
pub mod drafts;
pub mod explain;
pub mod manual;
pub mod mcp;
pub mod memory;
mod model_trial;
pub mod models;
pub mod sessions;
pub mod trust;
pub mod undo;
pub mod verify;
