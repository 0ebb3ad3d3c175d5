//! Ten tasks of one day, in one session. None takes more than one prompt, and no receipt borrows another's plan.

use super::*;

struct Task {
    request: &'static str,
    steps: Vec<Step>,
    prompts: usize,
    /// The plan that a receipt may name.
    title: Option<&'static str>,
}

fn titled(title: &str, mut plan: Value) -> Value {
    plan["title"] = title.into();
    plan
}

/// `upstream` has changed the line that the day's bug is in, and added a file.
fn repository() -> Project {
    let project = calc()
        .file("README.md", "It is limted.\n")
        .file("package.json", "{}")
        .file("dep/package.json", json!({"name": "dep", "version": "1.0.0"}).to_string())
        .file(".gitignore", "node_modules\n")
        .git();
    project.sh("git switch -qc upstream && sed -i 's/range(n)/range(1, n)/' calc.py && echo new > NEWS");
    project.sh("git add . && git commit -qm 'Start from one' && git switch -q main");
    project
}

fn tasks() -> [Task; 10] {
    let install = "npm install --offline --no-audit --no-fund --no-update-notifier ./dep";
    let mut feature = plan(&[("package.json", "modify"), ("report.js", "create")], &["ls node_modules/dep report.js"]);
    feature["network_commands"] = json!(["npm install *"]);
    let rename = plan(&[("*.py", "modify")], &[CHECK, "! grep -q total calc.py"]);
    let mut rebase = plan(&[("calc.py", "modify")], &[CHECK]);
    rebase["commands"] = json!(["git rebase *", "git add *"]);
    let mut typo = plan(&[("README.md", "modify")], &[]);
    typo["edits"] = json!([{"path": "README.md", "old_string": "limted", "new_string": "limited"}]);

    let task = |request, steps: &[Step], prompts, title| Task { request, steps: steps.to_vec(), prompts, title };
    [
        task("The total is wrong", &[read("calc.py"), propose(titled("Bug", calc_plan())), fix_calc()], 1, Some("Bug")),
        task(
            "Add a report that uses dep",
            &[
                propose(titled("Feature", feature)),
                call("run_shell", json!({"command": install, "access": "network"})),
                write("report.js", "console.log('sum');\n"),
            ],
            1,
            Some("Feature"),
        ),
        task("Make its heading a capital", &[edit("report.js", "'sum'", "'Sum'")], 0, Some("Feature")),
        task(
            "Rename total to triangle",
            &[propose(titled("Rename", rename)), shell("sed -i s/total/triangle/g *.py")],
            1,
            Some("Rename"),
        ),
        task("Who calls it?", &[call("grep", json!({"pattern": "triangle"}))], 0, None),
        task("/commit", &[shell("git add . && git commit -qm 'Fix the sum, and report it'")], 0, None),
        task("Put this on a branch", &[shell("git switch -qc report")], 0, None),
        task(
            "Rebase on upstream",
            &[
                propose(titled("Rebase", rebase)),
                shell("git rebase upstream || git status --short"),
                read("calc.py"),
                write("calc.py", "def triangle(n):\n    return sum(range(1, n + 1))\n"),
                shell("git add calc.py && GIT_EDITOR=true git rebase --continue"),
            ],
            1,
            Some("Rebase"),
        ),
        task("/review", &[shell("git diff upstream"), shell(CHECK)], 0, None),
        task("limted -> limited", &[propose(titled("Typo", typo))], 1, Some("Typo")),
    ]
}

/// Approves each plan, and counts them. Any other question would be a second prompt, or one without a card.
fn cards_for(client: &mut Client, request: &str) -> usize {
    client.say(request);
    let mut cards = 0;
    loop {
        let event = client.until_match(|event| event["request_id"].is_string() || event["type"] == "turn_finished");
        match event["type"].as_str().unwrap() {
            "plan_proposed" => respond_to(client, &event, json!({"approved": true})),
            "plan_resolved" => cards += 1,
            _ => {
                assert_eq!(event["outcome"], "done", "{request}: {event}");
                return cards;
            }
        }
    }
}

#[test]
fn ten_tasks_take_at_most_one_prompt_each() {
    for tier in tiers() {
        let project = in_tier(repository(), tier);
        let served = project.serve(&[]);
        let mut client = served.connect();
        for Task { request, steps, prompts, title } in tasks() {
            project.model.push(steps.into_iter().chain([say("Done.")]));
            let earlier = client.of("receipt").len();
            assert_eq!(cards_for(&mut client, request), prompts, "{tier}: {request}");
            let receipt = client.of("receipt").get(earlier).copied().cloned().unwrap_or_default();
            assert_eq!(receipt["title"].as_str(), title, "{tier}: {request}");
            let has_checks = receipt["checks"].as_array().is_some_and(|checks| !checks.is_empty());
            assert_eq!(receipt["status"] == "passed", has_checks, "{tier}: {receipt}");
        }
        assert_eq!(project.sh("git status --porcelain --branch; git stash list"), "## report\n M README.md\n");
        assert_eq!(project.sh("git log -2 --format=%s"), "Fix the sum, and report it\nStart from one\n");
        assert_eq!(project.read("README.md"), "It is limited.\n");
    }
}
