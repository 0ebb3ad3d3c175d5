//! Taking back changes that nobody accepted. They may be the user's own, so they are first saved as plain files.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};

use super::history::Chains;
use super::ledger::{Ledger, Setting};
use super::name;
use super::revert::{Reversal, Step, is_held};
use super::store::Result;
use super::tracker::Changed;
use super::version::{Kind, Version, is_folder};

fn folder(setting: &Setting) -> PathBuf {
    setting.state.join("put-back")
}

/// Gives the folder with the saved files, and the paths that could not be put back.
pub(super) fn put_back(ledger: &mut Ledger, changed: &[Changed]) -> Result<(PathBuf, Vec<String>)> {
    let with_folders =
        |file: &Changed| file.folders.clone().into_iter().chain([(file.name.clone(), file.chain.clone())]);
    let chains: Chains = changed.iter().flat_map(with_folders).collect();
    ledger.look(Some(&chains.keys().cloned().collect::<Vec<_>>()))?;

    DirBuilder::new().recursive(true).mode(0o700).create(folder(&ledger.setting))?;
    let saved = tempfile::Builder::new().prefix("").tempdir_in(folder(&ledger.setting))?.keep();
    let mut reversal = Reversal::default();
    for (path, chain) in chains {
        // Whatever is there by now is saved and goes, also if it was written again while the question was open.
        let (from, to) = (ledger.store.entry(&path)?, chain.before());
        let [source, copy] = [ledger.setting.workspace.root(), &saved].map(|top| top.join(name::path(&path)));
        if !is_held(to) && !is_folder(to) {
            reversal.refuse(&path, "the snapshot holds no copy");
        } else if let Err(error) = from.map_or(Ok(()), |from| save(&source, &copy, from)) {
            reversal.refuse(&path, error);
        } else {
            reversal.steps.insert(path, Step { from, to, chain });
        }
    }
    ledger.carry_out(&mut reversal)?;
    reversal.steps.values().try_for_each(|step| ledger.store.forget(&step.chain))?;
    Ok((saved, reversal.conflicts))
}

fn save(source: &Path, copy: &Path, version: Version) -> io::Result<()> {
    match version.kind {
        Kind::Folder => Ok(()),
        Kind::Link => crate::write::make_parent(copy).and_then(|()| symlink(fs::read_link(source)?, copy)),
        Kind::File => crate::write::make_parent(copy).and_then(|()| fs::copy(source, copy).map(drop)),
    }
}

/// Saved files last as long as the history does.
pub(super) fn prune(setting: &Setting) {
    for saved in fs::read_dir(folder(setting)).into_iter().flatten().flatten() {
        let age = saved.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > setting.limits.history_age) {
            _ = fs::remove_dir_all(saved.path());
        }
    }
}
