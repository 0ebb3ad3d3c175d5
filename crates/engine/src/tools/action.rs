//! What a tool is to the dispatcher, and what it may use.

use std::sync::Arc;

use async_trait::async_trait;
use signoff_config::Settings;
use signoff_mcp::Mcp;
use signoff_protocol::{Confinement, Effect, FileDiff, Mode};
use signoff_tools::{Context, Output, ToolError};

use crate::approver::Approver;
use crate::halt::Flow;
use crate::journal::Journal;
use crate::models::Models;
use crate::planning::Planner;
use crate::worksite::Worksite;

pub(crate) struct Toolbox {
    pub settings: Arc<Settings>,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub approver: Arc<Approver>,
    pub planner: Arc<Planner>,
    pub mcp: Arc<Mcp>,
    pub models: Arc<Models>,
}

/// An error of `run` ends the turn, so what goes wrong with the call itself is in its output.
#[async_trait]
pub(crate) trait Action: Send + Sync {
    fn summary(&self, context: &Context) -> String;

    async fn effect(&self, _: &Toolbox) -> Result<Effect, ToolError> {
        Ok(Effect::Bookkeeping)
    }

    fn preview(&self, _: &Context) -> Result<Option<FileDiff>, ToolError> {
        Ok(None)
    }

    async fn run(&self, run: Run<'_>) -> Flow<Yield>;
}

/// The terms of one call.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub toolbox: &'a Toolbox,
    /// With the files that this agent has seen.
    pub context: &'a Context,
    pub id: &'a str,
    pub mode: Mode,
    pub confinement: Confinement,
    pub max_bytes: usize,
    pub takes_images: bool,
}

pub(crate) enum Yield {
    Output(Output),
    /// The helper's report is the output.
    Helper(HelperRequest),
}

pub(crate) struct HelperRequest {
    pub agent: String,
    pub task: String,
}

impl From<Output> for Yield {
    fn from(output: Output) -> Self {
        Self::Output(output)
    }
}
