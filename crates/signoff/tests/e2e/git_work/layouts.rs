//! The ways in which people lay out a repository, and the places in it where they start.

use super::*;

/// A day's commands, each of which changes files on [`BRANCHES`].
const DAY: [&str; 7] = [
    "git switch -c work",
    "git commit -am Mine",
    "git rebase topic",
    "git merge clash",
    "git merge --abort",
    "git switch topic",
    "git cherry-pick work",
];

/// Runs `commands` as a chore in `folder`. Gives the run, after which nothing may be uncommitted.
#[track_caller]
fn doing_in(project: &Project, folder: &str, commands: &[&str]) -> Run {
    let steps = commands.iter().map(|command| shell(command));
    project.model.push([propose(chore(&["git stash *"]))].into_iter().chain(steps).chain([say("Done.")]));
    let run = project.run(&["-C", folder, "run", "--json", "--approve", "Go"]).exits(0);
    assert_eq!(run.events_of("approval_requested"), [] as [Value; 0]);
    run
}

#[test]
fn a_days_commands_work_in_every_layout() {
    let layouts = [
        "git worktree add -q -b linked ../outside/tree",
        "git clone -q --bare . ../outside/bare.git; git -C ../outside/bare.git worktree add -q ../tree main",
        "git clone -q --separate-git-dir ../outside/store . ../outside/tree",
        "git clone -q --ref-format=reftable . ../outside/tree || git clone -q . ../outside/tree",
        "git clone -q -c core.autocrlf=true . ../outside/tree",
        "git init -q ../outside/super; git -C ../outside/super -c protocol.file.allow=always submodule -q add \"$PWD\" inner
         ln -s super/inner ../outside/tree",
    ];
    for (tier, layout) in tiers().flat_map(|tier| layouts.map(|layout| (tier, layout))) {
        let project = branched(tier);
        project.sh(layout);
        project.sh("cd ../outside/tree; sed -i s/1/2/ other.py
            for branch in topic clash; do git branch -q --no-track $branch origin/$branch 2>/dev/null || true; done");
        let run = doing_in(&project, "../outside/tree", &DAY);
        let end =
            project.sh("cd ../outside/tree; git status --porcelain; git branch --show-current; git log -1 --format=%s");
        assert_eq!(end, "topic\nMine\n", "{tier}, {layout}: {:?}", outputs(&run));
        assert_contains!(run.event("receipt")["git"], "HEAD moved from `work` to `topic`");
    }
}

/// The workspace is the folder `app`. The branch `inside` differs only there, and `topic` only elsewhere.
fn in_a_folder(tier: &str) -> Project {
    let project = branched(tier).file("app/main.py", "one\n").git();
    project.sh("git switch -qc inside; echo two > app/main.py; git commit -qam Inside; git switch -q main");
    project
}

#[test]
fn in_a_folder_of_the_repository_git_does_all_or_nothing() {
    for tier in tiers() {
        let project = in_a_folder(tier);
        project.sh("echo mine >> other.py");
        let before = project.sh(STATE);
        let beyond = [
            "git switch topic",
            "git merge topic",
            "git rebase topic",
            "git cherry-pick topic",
            "git stash",
            "cd .. && git checkout .",
        ];
        let run = doing_in(&project, "app", &beyond);
        outputs(&run)[1..].iter().for_each(|output| assert_contains!(output, "it writes outside the workspace"));
        assert_eq!(project.sh(STATE), before);

        doing_in(&project, "app", &["git commit -am Mine", "git merge inside"]);
        assert_eq!(project.sh("git status --porcelain; cat app/main.py"), "two\n");
    }
}

#[test]
fn in_a_folder_of_the_repository_one_approval_covers_a_rebase() {
    let project =
        in_a_folder("auto").script([propose(chore(&["git rebase *"])), on_host("git rebase topic"), say("Done.")]);
    let served = project.serve(&["-C", "app"]);
    let mut client = served.connect();
    client.say("Go");
    assert_eq!(client.approve()["plan"]["host_commands"], json!(["git rebase *"]));
    client.finish();
    assert_eq!(project.sh("git status --porcelain; cat lib/new.txt"), "new\n");
}

#[test]
fn a_submodule_follows_its_project() {
    for tier in tiers() {
        let project = branched(tier);
        project.sh("git clone -q --bare . ../outside/inner; git -c protocol.file.allow=always submodule -q add \"$PWD/../outside/inner\" inner
            git commit -qm Inner; git switch -qc newer; git -C inner checkout -q topic
            git commit -qam Newer; git switch -q --recurse-submodules main");
        doing_in(&project, ".", &["git switch newer && git submodule update"]);
        assert_eq!(project.sh("git status --porcelain; cat inner/lib/new.txt"), "new\n");
    }
}

#[test]
fn a_folder_of_several_repositories_is_no_different() {
    for tier in tiers() {
        let project = branched(tier);
        project.sh("mkdir ../outside/all; git clone -q . ../outside/all/one; cd ../outside/all/one; git branch -q topic origin/topic
            git reflog expire --expire=all --all");
        doing_in(&project, "../outside/all", &["git -C one switch topic"]);
        assert_eq!(project.sh("cd ../outside/all/one; git status --porcelain; cat lib/new.txt"), "new\n");
    }
}

#[test]
fn the_first_commit_of_a_repository_is_told() {
    let project = project().file("calc.py", FIXED);
    project.sh("git init -q");
    let run = doing_in(&project, ".", &["git add -A && git commit -m First"]);
    assert_eq!(run.event("receipt")["git"], json!([format!("Committed `{}`: First", short_hash(&project, "HEAD"))]));
}
