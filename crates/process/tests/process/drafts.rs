//! Drafts in each tier: commands and file tools share one, and the real tree never changes.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::time::Duration;

use signoff_protocol::{Confinement, Tier};
use signoff_sandbox::{Draft, Finished, Hiding, Job, Policy, Preference, Sandbox};
use signoff_workspace::Search;
use tokio_util::sync::CancellationToken;

const PREFERENCES: [Preference; 3] = [Preference::Best, Preference::Restricted, Preference::Off];

struct Scene {
    sandbox: Sandbox,
    root: PathBuf,
    _folder: tempfile::TempDir,
}

fn scene(preference: Preference) -> Scene {
    let folder = tempfile::tempdir().unwrap();
    let top = folder.path().canonicalize().unwrap();
    let root = top.join("project");
    for (path, content) in [("src/a.txt", "old\n"), ("gone.txt", "here\n"), ("node_modules/dep/index.js", "dep\n")] {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), content).unwrap();
    }
    symlink(root.join("src/a.txt"), root.join("absolute")).unwrap();
    fs::create_dir(top.join("home")).unwrap();
    let sandbox = Sandbox::new(Policy {
        workspace: root.clone(),
        git_folders: Vec::new(),
        home: top.join("home"),
        scratch: top.join("state"),
        preference,
        grants: Default::default(),
        hosts: Vec::new(),
        limits: Default::default(),
        protected_paths: Vec::new(),
        hiding: Hiding::default(),
        exports: Default::default(),
    });
    Scene { sandbox, root, _folder: folder }
}

async fn run_as(draft: &Draft, confinement: Confinement, command: &str) -> Finished {
    let job = Job { command: command.into(), confinement, timeout: Duration::from_secs(600) };
    signoff_process::run(draft.sandbox(), job, &mut |_| {}, &CancellationToken::new()).await.unwrap()
}

async fn run(draft: &Draft, command: &str) -> String {
    let finished = run_as(draft, Confinement::Workspace, command).await;
    assert!(finished.succeeded(), "{command}: {finished:?}");
    finished.output
}

#[tokio::test]
async fn commands_and_file_tools_see_each_others_work_and_the_real_tree_sees_none() {
    for preference in PREFERENCES {
        let Scene { sandbox, root, _folder } = scene(preference);
        let draft = sandbox.draft().await.unwrap();
        let files = draft.workspace();
        assert_eq!(draft.is_at_own_path(), sandbox.tier() == Tier::Isolated);

        files.prepare_edit(&files.resolve("absolute"), "old", "edited", false).unwrap().commit().unwrap();
        files.prepare_write(&files.resolve("new/b.txt"), "written\n", None).unwrap().commit().unwrap();
        assert_eq!(run(&draft, "cat src/a.txt new/b.txt node_modules/dep/index.js").await, "edited\nwritten\ndep\n");

        run(&draft, "echo run > absolute; rm gone.txt; mv src moved; echo more > node_modules/dep/index.js").await;
        assert_eq!(files.read_text(&files.resolve("moved/a.txt")).unwrap().0, "run\n");
        assert_eq!(files.files(), ["absolute", "moved/a.txt", "new/b.txt"]);
        let search = Search { pattern: "run".into(), ..Search::default() };
        assert_eq!(files.grep(&files.resolve("moved"), &search, 1_000, &|_| true).unwrap(), "moved/a.txt:1:run\n");

        draft.put("moved/a.txt", Some(b"put\n")).unwrap();
        draft.put("new/b.txt", None).unwrap();
        assert_eq!(run(&draft, "cat moved/a.txt; ls new").await, "put\n");
        draft.discard().await;

        let read = |path: &str| fs::read_to_string(root.join(path)).unwrap();
        assert_eq!(
            [read("src/a.txt"), read("gone.txt"), read("node_modules/dep/index.js")],
            ["old\n", "here\n", "dep\n"]
        );
        assert!(!root.join("new").exists() && !root.join("moved").exists());
    }
}

#[tokio::test]
async fn nothing_leads_out_of_a_draft() {
    for preference in PREFERENCES {
        let Scene { sandbox, root, _folder } = scene(preference);
        let outside = root.with_file_name("outside");
        fs::create_dir(&outside).unwrap();
        symlink(&outside, root.join("out")).unwrap();
        let draft = sandbox.draft().await.unwrap();
        let files = draft.workspace();

        let refusal = files.prepare_write(&files.resolve("out/x"), "x", None).unwrap().commit().unwrap_err();
        assert!(refusal.to_string().contains("outside the draft"), "{refusal}");
        assert!(draft.put("out/x", Some(b"x")).is_err() && draft.put("../x", Some(b"x")).is_err());
        if preference != Preference::Off {
            let command = format!("echo x > out/x; echo x > '{}'", root.join("gone.txt").display());
            run_as(&draft, Confinement::Unconfined, &command).await;
            run_as(&draft, Confinement::ReadOnly, "echo x > src/a.txt").await;
            assert_eq!(run(&draft, "cat src/a.txt").await, "old\n");
        }
        assert!(!outside.join("x").exists());
        assert_eq!(fs::read_to_string(root.join("gone.txt")).unwrap(), "here\n");
    }
}

#[tokio::test]
async fn a_large_ignored_folder_is_linked_and_cannot_be_written_to() {
    let Scene { sandbox, root, _folder } = scene(Preference::Restricted);
    fs::File::create(root.join("node_modules/dep/large")).unwrap().set_len(100 << 20).unwrap();
    let draft = sandbox.draft().await.unwrap();

    assert_eq!(
        run(&draft, "test -L node_modules/dep && mkdir node_modules/.cache && cat node_modules/dep/*.js").await,
        "dep\n"
    );
    assert!(!run_as(&draft, Confinement::Workspace, "echo x > node_modules/dep/index.js").await.succeeded());
    assert!(!root.join("node_modules/.cache").exists());
}

#[tokio::test]
async fn git_moves_a_folder_or_the_result_says_what_does() {
    for preference in PREFERENCES {
        let Scene { sandbox, root, _folder } = scene(preference);
        let draft = sandbox.draft().await.unwrap();
        run(&draft, "git init -q && git add src").await;
        let moved = run_as(&draft, Confinement::Workspace, "LC_ALL=C git mv src moved").await;
        if !moved.succeeded() {
            assert!(draft.is_at_own_path() && moved.render().contains("move a folder with `mv`"), "{moved:?}");
            run(&draft, "mv src moved && git add -A src moved").await;
        }
        assert_eq!(run(&draft, "git ls-files").await, "moved/a.txt\n");
        assert!(root.join("src/a.txt").exists() && !root.join(".git").exists());
    }
}
