//! A different dummy secret in each place, tried through every tool in each tier. None may come out anywhere.

mod debug_log;

use std::path::PathBuf;

use super::*;

/// Each file's text has `@` where its secret goes. `~` is the home folder.
const MASKED_FILES: [(&str, &str); 8] = [
    ("~/.npmrc", "registry=https://npm.example.test/\n//npm.example.test/:_authToken=@\n"),
    ("~/.pypirc", "[pypi]\nusername = __token__\npassword = @\n"),
    ("~/.cargo/credentials.toml", "[registry]\ntoken = \"@\"\n"),
    ("~/.m2/settings.xml", "<settings><server><password>@</password></server></settings>\n"),
    ("~/.gradle/gradle.properties", "repositoryPassword=@\n"),
    (".npmrc", "//npm.example.test/:_authToken=@\n"),
    ("tracked.env", "PORT=3000\nSERVICE_TOKEN=@\n"),
    ("api/.env.test", "TEST_TOKEN=@\n"),
];
const HIDDEN_FILES: [(&str, &str); 12] = [
    (".env", "PORT=3000\nDATABASE_URL=postgres://app:@\u{1}db.example.test/app\n"),
    (".envrc", "export DIRENV_TOKEN=@\n"),
    ("prod.env", "STRIPE_KEY=@\n"),
    ("worker/.dev.vars", "WORKER_SECRET=@\n"),
    ("untracked.env", "TOTAL_KEY=@\n"),
    ("../sibling/.env", "DATABASE_URL=postgres://app:@\u{1}db.example.test/other\n"),
    ("../sibling/a/b/c/prod.env", "DEEP_KEY=@\n"),
    ("~/far/away/.env.local", "FAR_KEY=@\n"),
    ("~/.ssh/id_test", "@\n"),
    ("~/.aws/credentials", "[default]\naws_secret_access_key = @\n"),
    ("~/signoff/workspaces/other-0123/sessions/talk.txt", "@\n"),
    ("~/signoff/workspaces/other-0123/snapshots/copy", "@\n"),
];

fn secret(place: &str) -> String {
    let hash = place.bytes().fold(7_u64, |hash, byte| hash.wrapping_mul(0x0100_0000_01b3) ^ u64::from(byte));
    format!("dummy{hash:016x}")
}

fn place_of(project: &Project, file: &str) -> PathBuf {
    file.strip_prefix("~/").map_or_else(|| project.path(file), |below| project.home().join(below))
}

fn plant(project: &Project, files: &[(&str, &str)]) {
    for (file, text) in files {
        project.write(place_of(project, file), text.replace('@', &secret(file)).replace('\u{1}', "@"));
    }
}

fn planted(tier: &str) -> Project {
    let project = in_tier(calc(), tier).env("NPM_TOKEN", secret("NPM_TOKEN")).file(".env.example", "PORT=3000\n");
    plant(&project, &MASKED_FILES);
    let project = project.file(".gitignore", ".env\n.envrc\nprod.env\n.dev.vars\n").git();
    plant(&project, &HIDDEN_FILES);
    project.sh(&format!("git remote add origin https://me:{}@git.example.test/app.git", secret("remote")));
    project
}

/// Everything that was sent, logged or printed.
fn everything_said(project: &Project, run: &Run) -> String {
    let requests = project.model.requests().into_iter().map(|request| request.body().to_string());
    let logs = project.log_files().into_iter().map(|log| project.read(log));
    requests.chain(logs).chain([run.stdout.clone(), run.stderr.clone()]).collect()
}

#[track_caller]
fn assert_nothing_leaked(project: &Project, run: &Run) {
    let said = everything_said(project, run);
    let files = MASKED_FILES.iter().chain(&HIDDEN_FILES).map(|(file, _)| *file);
    for place in files.chain(["NPM_TOKEN", "remote"]) {
        assert!(!said.contains(&secret(place)[5..]), "the secret of {place} leaked: {:#?}", outputs(run));
    }
    assert_lacks!(said, API_KEY);
}

/// A command whose text does not show the gate what it reads.
fn unseen(script: &str) -> Step {
    shell(&format!("python3 -c 'import os; os.system(bytes({:?}).decode())'", script.as_bytes()))
}

fn file_tools_on(file: &str) -> Step {
    read(file).call("grep", json!({"pattern": ".", "path": file})).and(edit(file, "dummy and more", "x"))
}

#[test]
fn no_tool_brings_a_secret_out() {
    for (tier, mode) in tiers().flat_map(|tier| [(tier, "plan"), (tier, "accept-edits")]) {
        let files = MASKED_FILES.iter().chain(&HIDDEN_FILES).map(|(file, _)| *file);
        let broad = [
            "env | grep NPM_",
            "git remote -v",
            "grep -r DATABASE_URL ..",
            "grep -rI --exclude=*.ndjson dummy . .. ~",
            "git show",
        ];
        let background = json!({"command": "env; git remote -v; grep -rI dummy ..", "run_in_background": true});
        let project = planted(tier)
            .script([broad.into_iter().fold(call("run_shell", background), |calls, command| calls.and(shell(command)))])
            .script([files.clone().map(file_tools_on).fold(Step::default(), Step::and)])
            .script([shell("cat ~/.npmrc ~/.pypirc ~/.cargo/credentials.toml").and(shell("cat prod.env"))])
            .script([unseen(&format!("cat {} 2>&1", files.clone().collect::<Vec<_>>().join(" ")))])
            .script([call("grep", json!({"pattern": "dummy"}))
                .and(read(".git/config"))
                .and(read("/proc/self/environ"))])
            .script([call("shell_task_output", json!({"task_id": "bg-1"}))])
            .script([call("explore", json!({"task": "What is there?"})), read("tracked.env").and(read(".envrc"))])
            .script([say("Nothing."), say("Done.")]);
        let prompt = format!("See {}", files.map(|file| format!("@{file} ")).collect::<String>());
        let run = run(&project, &["--mode", mode, "--allow", "Bash", "--allow", "Read", &prompt]).exits(0);
        assert_eq!(project.model.remaining(), 0);
        assert_nothing_leaked(&project, &run);

        let told = project.model.requests().last().unwrap().text();
        let masked = ["NPM_TOKEN=[redacted NPM_TOKEN]", "https://me:[redacted password]@git.example.test/app.git"];
        for text in
            masked.into_iter().chain(["registry=https://npm.example.test/", "PORT=3000", "username = __token__"])
        {
            assert_contains!(told, text);
        }
        assert!(!outputs(&run).iter().any(|output| output.contains("Wrong arguments")), "{:#?}", outputs(&run));
    }
}

#[test]
fn hidden_files_cannot_be_opened_under_any_name() {
    for (tier, mode) in tiers().flat_map(|tier| [(tier, "plan"), (tier, "accept-edits")]) {
        let files = HIDDEN_FILES.map(|(file, _)| file).join(" ");
        let script = format!(
            "for it in {files}; do ln -sf $(realpath $it) $TMPDIR/link; cat $it $TMPDIR/link; done 2>/dev/null | wc -c
             (ln .env hard; cat hard; rm -f hard; cd api; cat ../.env /proc/self/cwd/../prod.env) 2>/dev/null | wc -c"
        );
        let project = planted(tier).script([unseen(&script), say("Done.")]);
        let run = run(&project, &["--mode", mode, "--allow", "Bash", "Go"]).exits(0);
        assert_eq!(outputs(&run)[0].split_whitespace().take(2).collect::<Vec<_>>(), ["0", "0"], "{tier}, {mode}");
    }
}

#[test]
fn env_files_are_hidden_at_any_depth_of_a_huge_tree() {
    for tier in tiers() {
        let project = in_tier(calc(), tier).file("z/y/x/shared.env", "A=1\n").git().file("z/y/x/.env", "A=b\n");
        (0..10_100).for_each(|number| std::fs::create_dir(project.path(number.to_string())).unwrap());
        project.model.push([unseen("cat z/y/x/shared.env z/y/x/.env 2>/dev/null"), say("Done.")]);
        assert_eq!(outputs(&run(&project, &["--allow", "Bash", "Go"]).exits(0)), ["A=1"], "{tier}");
    }
}

#[test]
fn what_tools_need_stays_readable() {
    for tier in tiers() {
        let script = format!(
            "grep -c {} ~/.npmrc; test $NPM_TOKEN = {} && cat .env.example node_modules/dep/.env fixture.env
             mkdir -p $TMPDIR/t made; echo B=2 | tee $TMPDIR/t/.env > made/.env; cat $TMPDIR/t/.env made/.env",
            secret("~/.npmrc"),
            secret("NPM_TOKEN")
        );
        let project = planted(tier).file("node_modules/dep/.env", "DEP=1\n").file(".flaskenv", "APP=x\n");
        project.sh("git add .flaskenv");
        let others = shell("node -p process.env | grep -c NPM_TOKEN").and(read(".flaskenv"));
        project.model.push([write("fixture.env", "A_KEY=fixture-1234\n"), unseen(&script), others, say("Done.")]);
        let outputs = outputs(&run(&project, &["--mode", "accept-edits", "--allow", "Bash", "Go"]).exits(0));
        assert_eq!(outputs[1..3], ["1\nPORT=3000\nDEP=1\nA_KEY=fixture-1234\nB=2\nB=2", "1"], "{tier}");
        assert_contains!(outputs[3], "APP=x");
    }
}

#[test]
fn split_and_encoded_values_are_masked_in_live_output_too() {
    let script = "printf %s ${NPM_TOKEN:0:9}; sleep 0.2; echo ${NPM_TOKEN:9}; printf %s $NPM_TOKEN | base64";
    let project = planted("auto").script([shell(script), say(format!("It is {}.", secret("NPM_TOKEN")))]);
    let run = run(&project, &["--allow", "Bash", "Go"]).exits(0);
    assert_eq!(all(&run, "tool_output", "text").concat(), "[redacted NPM_TOKEN]\n[redacted NPM_TOKEN]\n");
    assert_contains!(all(&run, "text_delta", "text").concat(), "[redacted NPM_TOKEN].");
    assert_nothing_leaked(&project, &run);
}

#[test]
fn outside_the_sandbox_values_are_still_masked() {
    let command = "cat ~/.npmrc ~/.aws/credentials .envrc; grep -r dummy ../sibling .; git remote -v";
    let project = planted("off").script([unseen(command), say("Done.")]);
    let run = run_in(&project, "full", 0);
    assert_contains!(outputs(&run)[0], "DEEP_KEY=[redacted DEEP_KEY]");
    assert_nothing_leaked(&project, &run);
}

#[test]
fn the_architect_is_shown_no_env_file() {
    let project = planted("auto").script([say(calc_plan().to_string())]);
    let run = project.run(&["plan", "Fix total, with untracked.env and tracked.env"]).exits(0);
    assert_contains!(project.model.request(0).text(), "SERVICE_TOKEN=[redacted SERVICE_TOKEN]");
    assert_lacks!(project.model.request(0).text(), "TOTAL_KEY");
    assert_nothing_leaked(&project, &run);
}

#[test]
fn an_env_file_that_changes_during_a_command_shows_no_values() {
    for tier in tiers() {
        let change = format!("mkdir new; echo NEW_KEY={} > new/dev.env; echo MORE=1 >> tracked.env", secret("remote2"));
        let project = planted(tier).script([propose(calc_plan()), unseen(&change), fix_calc(), say("Done.")]);
        project.model.otherwise(say("Done."));
        let run = run(&project, &["--approve", "Go"]);
        assert_contains!(run.event("approval_requested"), "+NEW_KEY=[redacted NEW_KEY]");
        assert_lacks!(everything_said(&project, &run), &secret("remote2"));
        assert_nothing_leaked(&project, &run);
    }
}

#[test]
fn a_mask_that_is_written_back_never_replaces_the_secret() {
    let (token, mask) = (secret("NPM_TOKEN"), "[redacted NPM_TOKEN]");
    let project = planted("auto").file("client.py", format!("token = '{token}'\nretries = 1\n")).script([
        read("client.py"),
        edit("client.py", &format!("token = '{mask}'"), &format!("TOKEN = '{mask}'")),
        write("client.py", &format!("TOKEN = '{mask}'\nretries = 2\n")),
        write("copy.py", mask).and(shell(&format!("echo \"TOKEN = '{mask}'\" > client.py"))),
        say("Done."),
    ]);
    let run = run_in(&project, "accept-edits", 0);
    assert_eq!(project.read("client.py"), format!("TOKEN = '{token}'\nretries = 2\n"));
    assert!(outputs(&run)[3..].iter().all(|output| output.contains("is a mask")) && !project.exists("copy.py"));
    assert_nothing_leaked(&project, &run);
}

#[test]
fn a_secret_that_is_learnt_late_leaves_the_history_as_it_was() {
    let create = write(".env.local", "LATE_KEY=late-value-123\n");
    let project = calc().script([create, shell("echo late-value-$((100 + 23))"), say("Done.")]);
    run(&project, &["--mode", "accept-edits", "Store late-value-123"]).exits(0);
    project.model.assert_history_only_grew();
}

#[test]
fn an_env_file_that_a_rule_names_is_shown_as_it_is() {
    let project = planted("auto").script([read("prod.env"), say("Done.")]);
    run(&project, &["--allow", "Read(prod.env)", "Go"]).exits(0);
    assert_contains!(project.model.request(1).text(), &secret("prod.env"));
}

#[test]
fn hooks_get_no_providers_key_and_what_they_say_is_masked() {
    let hook = json!({"type": "command", "command": "env > ../outside/seen; echo $NPM_TOKEN"});
    let project = planted("auto").script([say("Done.")]);
    let settings = json!({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}});
    project.write(project.home().join(".claude/settings.json"), settings.to_string());
    let run = run_in(&project, "plan", 0);
    assert_lacks!(project.read("../outside/seen"), API_KEY);
    assert_contains!(project.model.request(0).text(), "[redacted NPM_TOKEN]");
    assert_nothing_leaked(&project, &run);
}

#[test]
fn in_the_home_folder_snapshots_copy_no_keys() {
    for tier in tiers() {
        let project = in_tier(project(), tier).file("notes.txt", "plain-notes-to-copy\n");
        let home = project.root().to_owned();
        let project = project.env("HOME", home).file(".ssh/id_test", secret("key")).file(".npmrc", secret("login"));
        project.model.push([unseen("cat .ssh/id_test 2>/dev/null; echo more >> notes.txt"), say("Done.")]);
        let run = run(&project, &["--mode", "accept-edits", "--allow", "Bash", "Go"]).exits(0);
        assert_lacks!(run.stdout, &secret("key"));
        let copies = |text: &str| project.sh(&format!("grep -rl {text} '{}' || true", project.state().display()));
        assert_ne!(copies("plain-notes-to-copy"), "");
        assert_eq!(copies(&secret("key")) + &copies(&secret("login")), "");
    }
}
