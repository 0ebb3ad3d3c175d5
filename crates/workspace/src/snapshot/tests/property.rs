//! Any sequence of changes followed by undo restores bytes, modes and links.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::Reach;
use crate::tests::Scratch;

/// Few, so that changes meet. `a-` sorts between `a` and `a/`, and macOS refuses names that are not UTF-8.
const NAMES: [&[u8]; 3] = [b"a", b"a-", if cfg!(target_os = "linux") { b"\xe9 \n" } else { b"e \n" }];

#[derive(Debug, Clone)]
enum Action {
    Write(PathBuf, Vec<u8>),
    MakeFolder(PathBuf),
    Remove(PathBuf),
    Rename(PathBuf, PathBuf),
    Link(PathBuf, PathBuf),
    SetMode(PathBuf, u32),
}

fn path() -> impl Strategy<Value = PathBuf> {
    vec(select(&NAMES[..]), 1..=3).prop_map(|names| names.into_iter().map(OsStr::from_bytes).collect())
}

fn actions() -> impl Strategy<Value = Vec<Action>> {
    let action = prop_oneof![
        4 => (path(), vec(select(&b"\0\r\n\xe9x"[..]), 0..3)).prop_map(|(path, bytes)| Action::Write(path, bytes)),
        1 => path().prop_map(Action::MakeFolder),
        2 => path().prop_map(Action::Remove),
        2 => (path(), path()).prop_map(|(from, to)| Action::Rename(from, to)),
        2 => (path(), path()).prop_map(|(link, target)| Action::Link(link, target)),
        2 => (path(), select(&[0o700, 0o755, 0o775, 0o1777][..])).prop_map(|(path, mode)| Action::SetMode(path, mode)),
    ];
    vec(action, 0..12)
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path))
}

/// Some actions cannot be done in the tree as it stands, and so do nothing.
fn perform(root: &Path, actions: &[Action]) {
    let with_parent = |path: &Path| {
        _ = fs::create_dir_all(root.join(path).parent().unwrap());
        root.join(path)
    };
    for action in actions {
        _ = match action {
            Action::Write(path, bytes) => fs::write(with_parent(path), bytes),
            Action::MakeFolder(path) => fs::create_dir_all(root.join(path)),
            Action::Remove(path) => remove(&root.join(path)),
            Action::Rename(from, to) => fs::rename(root.join(from), with_parent(to)),
            Action::Link(link, target) => {
                _ = remove(&root.join(link));
                symlink(target, with_parent(link))
            }
            Action::SetMode(path, mode) => fs::set_permissions(root.join(path), Permissions::from_mode(*mode)),
        };
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn undo_restores_bytes_modes_and_links(start in actions(), steps in vec(actions(), 1..4)) {
        let scratch = Scratch::new("");
        let (agent, root) = (scratch.session("s"), scratch.workspace.root());
        perform(root, &start);
        let before = scratch.tree();
        for step in &steps {
            agent.begin(1, Reach::Everything).unwrap();
            perform(root, step);
            agent.accept(&agent.end(1).unwrap()).unwrap();
        }
        let after = scratch.tree();
        for (go, expected) in [(Scratch::undo as fn(&Scratch) -> _, before), (Scratch::redo, after)] {
            prop_assert_eq!(go(&scratch).conflicts, Vec::<String>::new());
            prop_assert_eq!(scratch.tree(), expected);
        }
    }
}
