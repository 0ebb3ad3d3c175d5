//! A draft while a process has it open: its sandbox, and what it has changed.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_protocol::ErrorCode;
use signoff_sandbox::{Draft, Sandbox};
use signoff_workspace::{DraftFiles, Workspace};

use crate::background::blocking;
use crate::halt::{Flow, Halt};
use crate::shelf::Slot;

pub(crate) struct OpenDraft {
    pub slot: Slot,
    pub view: Draft,
    /// For file tools.
    pub workspace: Workspace,
    /// Of the tree that it is a draft of.
    pub origin: Workspace,
    pub origins_sandbox: Sandbox,
    files: Mutex<DraftFiles>,
}

impl OpenDraft {
    /// Makes it, if `slot` is new. Blocks.
    pub fn open(slot: Slot, origin: &Workspace, sandbox: &Sandbox) -> Flow<Arc<Self>> {
        let view = sandbox.kept_draft(&slot.folder).map_err(|error| Halt::failed(ErrorCode::Workspace, error))?;
        let files = DraftFiles::open(&slot.folder.join("base"), origin, view.lens(), view.sandbox().temp_folder())?;
        let (workspace, origin, origins_sandbox) = (files.workspace().clone(), origin.clone(), sandbox.clone());
        Ok(Arc::new(Self { slot, view, workspace, origin, origins_sandbox, files: Mutex::new(files) }))
    }

    /// One piece of work at a time, so a later one also waits for that of a future which was dropped.
    pub async fn with<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut DraftFiles) -> signoff_workspace::Result<T> + Send + 'static,
    ) -> Flow<T> {
        let draft = self.clone();
        Ok(blocking(move || work(&mut draft.files.lock())).await?)
    }

    /// The same, after a fresh look.
    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        ask: impl FnOnce(&DraftFiles) -> T + Send + 'static,
    ) -> Flow<T> {
        self.with(|files| files.look().map(|()| ask(files))).await
    }

    /// Runs `work` between two looks. `writes` are the real paths that a file tool is about to write.
    pub(super) async fn change<T, F: Future<Output = Flow<T>>>(
        self: &Arc<Self>,
        writes: Vec<PathBuf>,
        is_check: bool,
        work: impl FnOnce(u64) -> F,
    ) -> Flow<T> {
        let begin = move |files: &mut DraftFiles| {
            files.look()?;
            writes.iter().try_for_each(|path| files.expect_write(path))?;
            Ok((files.revision().number, files.new_data()))
        };
        let (revision, data_before) = self.with(begin).await?;
        let result = work(revision).await;
        let end = move |files: &mut DraftFiles| {
            files.look()?;
            // A test's database or log is no part of the work.
            let left_behind = files.new_data().into_iter().filter(|path| is_check && !data_before.contains(path));
            files.set_aside(&left_behind.collect::<Vec<_>>())
        };
        self.with(end).await.and(result)
    }

    /// Gives the file at the relative `path` this content, or removes it.
    pub async fn put(self: &Arc<Self>, path: &str, content: Option<Vec<u8>>) -> Flow {
        let (draft, path) = (self.clone(), path.to_owned());
        let (real, put) = (self.workspace.root().join(&path), move || draft.view.put(&path, content.as_deref()));
        let write = async |_| blocking(put).await.map_err(|error| Halt::failed(ErrorCode::Workspace, error));
        self.change(vec![real], false, write).await
    }

    /// Ends its commands. It stays on the shelf.
    pub async fn close(&self) {
        self.view.sandbox().shut_down().await;
    }

    pub async fn remove(self: &Arc<Self>) -> Flow {
        self.close().await;
        let draft = self.clone();
        Ok(blocking(move || draft.slot.remove()).await?)
    }
}
