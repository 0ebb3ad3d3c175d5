//! Why a call failed.

/// Each message is written for the model: what went wrong, and what to do.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("Wrong arguments: {0}")]
    Arguments(String),
    #[error("{0} may not be read, so a patch cannot move or delete it")]
    Unreadable(String),
    #[error("Cannot fetch {url}: {cause}")]
    Fetch { url: String, cause: String },
    #[error(transparent)]
    Workspace(#[from] signoff_workspace::Error),
    #[error(transparent)]
    Sandbox(#[from] signoff_sandbox::SandboxError),
    #[error(transparent)]
    Task(#[from] signoff_process::TaskError),
    #[error(transparent)]
    Mask(#[from] signoff_secrets::MaskWritten),
    #[error(transparent)]
    Store(#[from] signoff_store::StoreError),
    #[error(transparent)]
    Github(#[from] signoff_github::Error),
    #[error("The call ended abnormally: {0}")]
    Aborted(#[from] tokio::task::JoinError),
}
