//! What a plan lets the agent change.

use signoff_protocol::Change::{Created, Deleted, Modified};

use crate::*;

#[test]
fn a_target_permits_its_action_alone() {
    let mut plan = plan(&[("a", Action::Modify), ("b", Action::Create), ("c", Action::Delete), ("d", Action::Rename)]);
    plan.target_files[3].to = Some("e".into());
    let scope = Scope::new(&plan, &|_| false);
    for (path, change) in
        [("a", Modified), ("b", Created), ("b", Modified), ("c", Deleted), ("d", Deleted), ("e", Created)]
    {
        assert!(scope.covers(path, change), "{path} {change:?}");
    }
    for (path, change) in [("a", Deleted), ("c", Modified), ("ab", Modified), ("f", Created)] {
        assert!(!scope.covers(path, change), "{path} {change:?}");
    }
}

#[test]
fn a_create_pattern_gives_no_right_to_older_files() {
    let mut scope = Scope::new(&plan(&[("app/[id]/*.sql", Action::Create)]), &|_| false);
    assert!(scope.covers("app/[id]/1.sql", Created) && !scope.covers("app/[id]/sub/1.sql", Created));
    assert!(!scope.covers("app/[id]/1.sql", Modified));
    scope.note_created("app/[id]/1.sql");
    assert!(scope.covers("app/[id]/1.sql", Modified));
}

#[test]
fn lockfiles_follow_their_manifests() {
    let scope = Scope::new(&plan(&[("crates/a/Cargo.toml", Action::Modify)]), &|_| false);
    assert!(
        scope.is_by_product("Cargo.lock")
            && !scope.is_by_product("other/Cargo.lock")
            && !scope.is_by_product("yarn.lock")
    );
}

#[test]
fn accepting_a_folder_never_accepts_the_whole_workspace() {
    let folders = Scope::folders_for(&["a.txt", "src/a.rs", "src/b/c.rs"]);
    assert_eq!(folders, ["*", "src/**"]);
    let mut scope = Scope::default();
    folders.iter().for_each(|folder| scope.amend(folder));
    assert!(scope.covers("b.txt", Deleted) && scope.covers("src/x/y", Created) && !scope.covers("docs/a", Created));
}
