//! Signoff never destroys content that it holds no copy of.

use super::*;

fn with_data(tier: &str) -> Project {
    let project = repository(tier).file("assets/readme", "Models\n").git();
    write_large(&project, "model.bin", LARGE);
    write_large(&project, "dev.db", LARGE_IGNORED);
    write_large(&project, "data/rows.csv", LARGE_IGNORED);
    project.sh("mkdir data/empty");
    project
}

#[track_caller]
fn assert_data_is_in_place(project: &Project, case: &str) {
    for (path, size) in [("model.bin", LARGE), ("dev.db", LARGE_IGNORED), ("data/rows.csv", LARGE_IGNORED)] {
        assert!(holds_large(project, path, path, size), "{case}: {path} is not as it was");
    }
}

#[test]
fn a_large_file_is_under_one_name_after_every_undo_and_redo() {
    for tier in tiers() {
        let mut moving = plan(&[("model.bin", "rename")], &[]);
        moving["target_files"][0]["to"] = json!("assets/model.bin");
        let project = with_data(tier).script([propose(moving), shell("mv model.bin assets/"), say("Moved.")]);
        let is_only_at =
            |path: &str, other: &str| holds_large(&project, path, "model.bin", LARGE) && !project.exists(other);
        build(&project, 0);
        for _ in 0..2 {
            undo(&project, 0);
            assert!(is_only_at("model.bin", "assets/model.bin"), "{tier}");
        }
        redo(&project, 0);
        assert!(is_only_at("assets/model.bin", "model.bin"), "{tier}");
        undo(&project, 0);
        assert!(is_only_at("model.bin", "assets/model.bin"), "{tier}");
    }
}

const MOVES: [&str; 7] = [
    "mv dev.db dev.db.bak",
    "mv model.bin assets/",
    "mv data archive",
    "mv model.bin model.db",
    "mv model.bin poem.txt",
    "mv model.bin first && mv first second",
    "mv model.bin swap && mv dev.db model.bin && mv swap dev.db",
];

const LOSSES: [&str; 8] = [
    "mv model.bin moved && echo short > moved",
    "ln model.bin twin && rm model.bin && : > twin",
    "rm model.bin dev.db",
    "rm -r data",
    "echo short > model.bin",
    "echo patched 1<> model.bin",
    "ln model.bin twin && : > twin",
    "cp model.bin copy.bin && rm model.bin",
];

fn is_put_back(commands: &[&str]) {
    for (tier, command) in tiers().flat_map(|tier| commands.iter().map(move |command| (tier, command))) {
        let project = fixing_calc_and(with_data(tier), command);
        let names = project.sh("find . -path ./.git -prune -o -print | sort");
        build(&project, 3);
        assert_data_is_in_place(&project, &format!("{tier}, {command}"));
        assert_eq!(project.sh("find . -path ./.git -prune -o -print | sort"), names, "{tier}, {command}");
        assert_eq!((project.read("calc.py"), project.read("poem.txt")), (FIXED.into(), POEM.into()));
    }
}

#[test]
fn an_unplanned_move_is_moved_back() {
    is_put_back(&MOVES);
}

#[test]
fn what_a_stray_command_deleted_or_overwrote_comes_back() {
    is_put_back(&LOSSES);
}

#[test]
fn undo_brings_back_data_of_any_size() {
    let commands = MOVES.iter().chain(&LOSSES).chain(&["echo short > dev.db", "echo row >> data/rows.csv"]);
    for (tier, command) in commands.flat_map(|command| tiers().map(move |tier| (tier, command))) {
        let project = with_data(tier);
        let names = project.sh("find . -path ./.git -prune -o -print | sort");
        turn(&project, shell(command));
        undo(&project, 0);
        assert_data_is_in_place(&project, &format!("{tier}, {command}"));
        assert_eq!(project.sh("find . -path ./.git -prune -o -print | sort"), names, "{tier}, {command}");
    }
}

#[test]
fn data_comes_back_from_a_state_folder_on_another_file_system() {
    for tier in tiers() {
        let (project, state) = (with_data(tier), tempfile::tempdir_in("/dev/shm").unwrap());
        std::fs::copy(project.state().join("config.toml"), state.path().join("config.toml")).unwrap();
        let project = project.env("SIGNOFF_HOME", state.path());
        turn(&project, shell("rm -r model.bin data && mv dev.db dev.db.bak"));
        undo(&project, 0);
        assert_data_is_in_place(&project, tier);
    }
}

#[test]
fn a_large_file_that_undo_takes_away_comes_back_with_redo() {
    for tier in tiers() {
        let project = repository(tier);
        turn(&project, shell(&format!("printf made.bin > made.bin && truncate -s {LARGE} made.bin")));
        undo(&project, 0);
        assert!(!project.exists("made.bin"));
        redo(&project, 0);
        assert!(holds_large(&project, "made.bin", "made.bin", LARGE), "{tier}");
    }
}

#[test]
fn a_move_that_the_plan_covers_by_half_leaves_the_file_in_the_workspace() {
    let halves = [("model.bin", "delete"), ("assets/model.bin", "create")];
    for (tier, half) in tiers().flat_map(|tier| halves.map(|half| (tier, half))) {
        let project =
            with_data(tier).script([propose(plan(&[half], &[])), shell("mv model.bin assets/"), say("Done.")]);
        build(&project, 3);
        assert!(holds_large(&project, "model.bin", "model.bin", LARGE), "{tier}, {half:?}");
    }
}

#[test]
fn a_turn_that_cannot_be_undone_says_so_and_can_be_passed_over() {
    let project = repository("auto");
    turn(&project, fix_calc());
    turn(&project, edit("poem.txt", "first", "agent's"));
    let mine = POEM.replace("first", "mine");
    project.write("poem.txt", &mine);

    let blocked = undo(&project, 1);
    assert_contains!(blocked.stdout, "poem.txt");
    assert_contains!(blocked.stderr, "signoff undo --skip");
    assert_lacks!(blocked.stderr, "nothing to undo");
    assert_contains!(project.run(&["undo", "--skip"]).exits(3).stdout, "calc.py");
    assert_eq!(project.read("calc.py"), FIXED);
    undo(&project, 0);
    assert_eq!((project.read("calc.py"), project.read("poem.txt")), (BROKEN.into(), mine));
}

/// Scripts, in which the gate cannot see what git is asked to do.
const DISCARDS: [&str; 4] =
    ["git reset -q --hard", "git checkout -q -- .", "git restore calc.py", "git stash -q && git stash drop -q"];

fn with_uncommitted_line(tier: &str, discard: &str) -> (Project, String) {
    let mine = format!("{BROKEN}# my own line\n");
    let project = repository(tier).file("clean.sh", discard).git().file("calc.py", &mine);
    (project, mine)
}

#[test]
fn uncommitted_lines_that_a_script_discards_come_back() {
    for (tier, discard) in tiers().flat_map(|tier| DISCARDS.map(|discard| (tier, discard))) {
        let (project, _) = with_uncommitted_line(tier, discard);
        let project = fixing_calc_and(project, "sh clean.sh");
        let run = build(&project, 3);
        assert_contains!(project.read("calc.py"), "# my own line");
        assert_eq!(changed(&run.event("approval_requested")), ["calc.py"], "{tier}, {discard}");
        assert_contains!(run.event("receipt")["refusals"], "calc.py");
    }
}

#[test]
fn uncommitted_lines_whose_loss_was_accepted_come_back_with_undo() {
    for tier in tiers() {
        let (project, mine) = with_uncommitted_line(tier, DISCARDS[0]);
        let project = fixing_calc_and(project, "sh clean.sh");
        let served = project.serve(&[]);
        let mut client = served.connect();
        client.say("Go");
        client.approve();
        let asked = client.until_match(|event| event["type"] == "approval_requested" || event["type"] == "receipt");
        assert_contains!(asked["files"][0]["hunks"], "-# my own line");
        let accept = json!({"type": "approval_response", "request_id": asked["request_id"], "answer": "accept"});
        client.command(accept).unwrap();
        client.finish();
        assert_eq!(project.read("calc.py"), BROKEN);
        undo(&project, 0);
        assert_eq!(project.read("calc.py"), mine);
    }
}

#[test]
fn what_git_clean_removes_comes_back() {
    for tier in tiers() {
        let project = with_data(tier).file("clean.sh", "git clean -qfdx -e clean.sh").file("idea.txt", "My idea\n");
        let project = fixing_calc_and(project, "sh clean.sh");
        build(&project, 3);
        assert_data_is_in_place(&project, tier);
        assert_eq!(project.read("idea.txt"), "My idea\n");
    }
}

#[test]
fn a_move_to_an_ignored_name_beside_a_stray_is_moved_back_whole() {
    let command = shell("mv poem.txt poem.db; touch stray");
    let project = repository("auto").script([propose(plan(&[("poem.txt", "delete")], &[])), command, say("Done.")]);
    build(&project, 3);
    assert_eq!((project.read("poem.txt"), project.exists("poem.db")), (POEM.into(), false));
}

#[test]
fn ignored_data_is_still_data_under_a_new_name_or_with_the_ending_of_output() {
    for tier in tiers() {
        let project = with_data(tier);
        write_large(&project, "data/scan.obj", LARGE);
        turn(&project, shell("mv dev.db old.db"));
        for command in ["rm old.db", "rm old.db && echo new > old.db", "rm data/scan.obj"] {
            project.model.push([propose(plan(&[("calc.py", "modify")], &[])), shell(command), say("Done.")]);
            build(&project, 3);
            assert!(holds_large(&project, "old.db", "dev.db", LARGE_IGNORED), "{tier}, {command}");
            assert!(holds_large(&project, "data/scan.obj", "data/scan.obj", LARGE), "{tier}, {command}");
        }
    }
}

#[test]
fn a_large_file_that_looks_like_output_is_named_when_it_is_deleted_and_comes_back() {
    for tier in tiers() {
        let project = with_data(tier);
        write_large(&project, "data/run.log", LARGE);
        turn(&project, shell(&format!("printf made > data/made && truncate -s {LARGE} data/made")));
        let run = turn(&project, shell("rm data/made data/run.log"));
        assert_contains!(run.event("receipt")["flags"], "data/made, data/run.log");
        undo(&project, 0);
        assert!(holds_large(&project, "data/made", "made", LARGE), "{tier}");
        assert!(holds_large(&project, "data/run.log", "data/run.log", LARGE), "{tier}");
    }
}

#[test]
fn history_that_a_script_destroys_comes_back_and_housekeeping_stands() {
    let cases = [
        ("rm -rf lib && git init -q lib", 3),
        ("rm -rf lib/.git/objects", 3),
        ("find .git/objects lib/.git/objects -type f -delete", 3),
        ("git gc -q && git -C lib gc -q", 0),
    ];
    for (tier, (script, code)) in tiers().flat_map(|tier| cases.map(|case| (tier, case))) {
        let project = repository(tier).file(".gitignore", "/lib\n").file("tidy.sh", script).git();
        project.sh("git init -q lib && cd lib && echo x > x && git add x");
        project.sh("git -C lib -c user.name=a -c user.email=a@example.com commit -qm unpushed");
        let history = "git log -p && git -C lib log -p";
        let (before, project) = (project.sh(history), fixing_calc_and(project, "sh tidy.sh"));
        build(&project, code);
        assert_eq!(project.sh(history), before, "{tier}, {script}");
    }
}

#[test]
fn a_save_that_a_command_overwrites_with_what_it_had_read_comes_back() {
    for tier in tiers() {
        let hold = Hold::new();
        let command = format!("text=$(cat calc.py) && {} && echo \"$text\" > calc.py", hold.command());
        let project = fixing_calc_and(in_tier(project().file("calc.py", BROKEN), tier), &command);
        let running = start_build(&project);
        let held = hold.reached();
        project.write("calc.py", format!("{FIXED}# my own line\n"));
        held.release();
        running.finish().exits(3);
        assert_contains!(project.read("calc.py"), "# my own line");
    }
}
