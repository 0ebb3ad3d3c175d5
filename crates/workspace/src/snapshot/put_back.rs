//! Taking back changes that nobody accepted. What goes is first saved as plain files.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};

use super::changed::Changed;
use super::edit::{Chain, Chains, Class, leaf, only};
use super::fault::Result;
use super::index::Role;
use super::kept::{Kept, copy_whole};
use super::ledger::Ledger;
use super::name::{self, Name};
use super::setting::Setting;
use super::version::{Kind, Status, TICK, Version, same};
use crate::walk::{GENERATED, is_one_of};
use crate::write::make_parent;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PutBack {
    pub restored: Vec<String>,
    /// What could not be put back, each with its reason.
    pub left: Vec<String>,
    /// Where the files are as they stood.
    pub saved_in: PathBuf,
    /// Build output that may have been made from them was set aside too.
    pub took_output: bool,
}

pub(super) fn folder(setting: &Setting) -> PathBuf {
    folder_in(&setting.state)
}

pub(super) fn folder_in(workspace_state: &Path) -> PathBuf {
    workspace_state.join("put-back")
}

impl Ledger {
    pub fn put_back(&mut self, changed: &[Changed]) -> Result<PutBack> {
        let mut chains: Chains = changed.iter().flat_map(|file| file.chains.clone()).collect();
        let began = chains.values().flat_map(|chain| &chain.0).filter_map(|edit| edit.began).min();
        // A check must not pass on what was built from a file that is no longer there.
        let since = began.map(|time| self.store.chains_from_time(&self.setting.session, time)).transpose()?;
        let since = since.unwrap_or_default();
        chains.extend(empty_folders_within(&chains, &since));
        let mut output = only(&since, |edit| edit.class == Class::Output);
        output.retain(|path, _| !path.ends_with(b".log") && !chains.contains_key(path));
        chains.extend(output.clone());

        DirBuilder::new().recursive(true).mode(0o700).create(folder(&self.setting))?;
        let saved_in = tempfile::Builder::new().prefix("").tempdir_in(folder(&self.setting))?.keep();
        let mut reversal = self.plan(&chains)?;
        let going = reversal.steps.iter().filter(|(_, step)| !same(step.from, step.to));
        let going: Vec<_> = going.filter_map(|(path, step)| Some((path.clone(), step.from?))).collect();
        for (path, version) in going.iter().filter(|(_, it)| it.kind != Kind::Folder && !it.is_uncopied()) {
            let copy = saved_in.join(name::path(path));
            if let Err(error) = make_parent(&copy).and_then(|()| copy_whole(&self.setting.place(path), &copy, version))
            {
                reversal.refuse(path, error);
            }
        }
        self.carry_out(&mut reversal)?;
        reversal.steps.values().try_for_each(|step| self.store.forget(&step.chain))?;

        chains.retain(|path, _| !reversal.conflicts.contains_key(path));
        let still_staged = self.unstage(&chains);

        let kept = Kept::of(&self.setting);
        for (path, version) in going.iter().filter(|(_, version)| version.is_uncopied()) {
            // A file that was only moved is back under its old name.
            _ = kept.find(version).map(|file| hand_over(&file, &saved_in.join(name::path(path))));
        }
        let built = began.map_or(0, |time| self.set_aside_what_was_built(time, &kept, &saved_in));
        kept.tidy();

        let is_left = |file: &&Changed| {
            reversal.conflicts.keys().any(|path| name::is_within(path, &file.name) || *path == file.name)
        };
        let restored = changed.iter().filter(|file| !is_left(file)).map(|file| file.path.clone()).collect();
        let took_output = built > 0 || output.keys().any(|path| reversal.steps.contains_key(path));
        reversal.conflicts.retain(|path, _| !output.contains_key(path));
        reversal.conflicts.values_mut().for_each(|reason| _ = reason.get_or_insert("it has changed again".to_owned()));
        Ok(PutBack { restored, left: [reversal.conflict_lines(), still_staged].concat(), saved_in, took_output })
    }

    /// Takes what this session may have written in build folders. Dependencies stay. Gives how many went.
    fn set_aside_what_was_built(&mut self, since: i64, kept: &Kept, saved_in: &Path) -> usize {
        let unlisted = self.index.iter().filter(|(_, known)| known.role == Role::Unlisted).map(|(path, _)| path);
        let is_build_folder = |path: &&Name| self.ignored.output_folder(path) == Some(&***path);
        let mut folders: Vec<PathBuf> = unlisted.filter(is_build_folder).map(|path| name::path(path).into()).collect();
        let (root, mut count) = (self.setting.workspace.root(), 0);
        while let Some(folder) = folders.pop() {
            let is_dependency = folder.file_name().is_some_and(|name| is_one_of(name, &GENERATED) || name == "Pods");
            if is_dependency || root.join(&folder).join("pyvenv.cfg").exists() {
                continue;
            }
            for entry in fs::read_dir(root.join(&folder)).into_iter().flatten().flatten() {
                let path = folder.join(entry.file_name());
                let own_name = name::of(&path);
                let is_built = !self.index.contains_key(&own_name) && self.built.may_hold(&own_name, since);
                match Status::at(&entry.path()) {
                    Some(Status { version: Version { kind: Kind::Folder, .. }, .. }) => folders.push(path),
                    Some(status) if is_built && status.changed + TICK >= since => {
                        let moved = kept.move_in(&entry.path(), &status.version);
                        count += usize::from(moved.and_then(|file| hand_over(&file, &saved_in.join(path))).is_ok());
                    }
                    _ => {}
                }
            }
        }
        count
    }
}

/// They raise no question of their own, and share the fate of the folder that came or went with them.
fn empty_folders_within(going: &Chains, all: &Chains) -> Chains {
    let is_folder = |chain: &Chain| leaf(chain.before()).or(leaf(chain.after())).is_none();
    let follows = |(path, chain): &(&Name, &Chain)| {
        is_folder(chain)
            && !going.contains_key(*path)
            && name::steps(path).any(|folder| going.contains_key(folder))
            && name::below(all, path).all(|(_, inner)| is_folder(inner))
    };
    all.iter().filter(follows).map(|(path, chain)| (path.clone(), chain.clone())).collect()
}

/// Gives a kept file its name in the folder that the user is told of. On another file system it is linked there.
fn hand_over(kept: &Path, saved: &Path) -> io::Result<()> {
    make_parent(saved)?;
    fs::rename(kept, saved).or_else(|_| symlink(kept, saved))
}
