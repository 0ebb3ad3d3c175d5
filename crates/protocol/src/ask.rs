//! Queries as types that know their replies, for front ends that are written in Rust.

use crate::{
    CommandEntry, FileDiff, Host, Memory, ModelEntry, Plan, ProviderEntry, Query, Refusal, Reply, Session,
    SessionSummary, TaskSummary, TurnSummary,
};

pub trait Ask: Into<Query> {
    type Reply;

    /// `None` for the reply to another query.
    fn unpack(reply: Reply) -> Option<Self::Reply>;
}

impl Ask for Query {
    type Reply = Reply;

    fn unpack(reply: Reply) -> Option<Reply> {
        Some(reply)
    }
}

impl dyn Session + '_ {
    pub async fn ask<Q: Ask>(&self, query: Q) -> Result<Q::Reply, Refusal> {
        Q::unpack(self.query(query.into()).await?).ok_or_else(wrong_reply)
    }
}

impl dyn Host + '_ {
    pub async fn ask<Q: Ask>(&self, query: Q) -> Result<Q::Reply, Refusal> {
        Q::unpack(self.query(query.into()).await?).ok_or_else(wrong_reply)
    }
}

fn wrong_reply() -> Refusal {
    Refusal::failed("the engine answered another query than was asked")
}

/// Each line gives the [`Query`] of that name, the type of its reply, and where [`Reply`] holds that.
macro_rules! queries {
    ($($name:ident $({ $field:ident: $kind:ty })? -> $reply:ty: $holder:tt => $value:expr;)*) => {$(
        queries!(@declare $name $($field $kind)?);

        impl From<$name> for Query {
            fn from($name { $($field)? }: $name) -> Self {
                Self::$name { $($field)? }
            }
        }

        impl Ask for $name {
            type Reply = $reply;

            fn unpack(reply: Reply) -> Option<$reply> {
                if let Reply::$name $holder = reply { Some($value) } else { None }
            }
        }
    )*};
    (@declare $name:ident) => { pub struct $name; };
    (@declare $name:ident $field:ident $kind:ty) => { pub struct $name { pub $field: $kind } };
}

queries! {
    Commands -> Vec<CommandEntry>: { commands } => commands;
    CompleteFile { text: String } -> Vec<String>: { paths } => paths;
    Diff { receipt: Option<u64> } -> Vec<FileDiff>: { files } => files;
    Draft { draft_id: Option<String> } -> crate::DraftCard: (card) => *card;
    Drafts -> Vec<crate::DraftSummary>: { drafts } => drafts;
    Export -> String: { markdown } => markdown;
    Memories -> Vec<Memory>: { memories } => memories;
    Models -> (Vec<ModelEntry>, Vec<String>): { models, problems } => (models, problems);
    PlanFromText { text: String } -> Plan: { plan } => plan;
    PlanToText { plan: Box<Plan> } -> String: { text } => text;
    PromptHistory -> Vec<String>: { prompts } => prompts;
    Providers -> Vec<ProviderEntry>: { providers } => providers;
    Receipt { receipt: u64 } -> crate::ReceiptStanding: (standing) => *standing;
    RedoPreview -> crate::UndoPreview: (preview) => preview;
    RequestDiff { request_id: String } -> Vec<FileDiff>: { files } => files;
    Sessions { search: Option<String> } -> Vec<SessionSummary>: { sessions } => sessions;
    Status -> crate::Status: (status) => status;
    StatusLine -> (Option<String>, Option<u64>): { text, refresh_seconds } => (text, refresh_seconds);
    Tasks -> Vec<TaskSummary>: { tasks } => tasks;
    Turns -> Vec<TurnSummary>: { turns } => turns;
    UndoPreview { receipt: Option<u64> } -> crate::UndoPreview: (preview) => preview;
}
