//! A small project for each toolchain, built and tested in `plan` and in `build`, in both tiers.
//!
//! It needs every toolchain installed, so `scripts/toolchains` runs it and the suite does not.

use std::fs;
use std::path::Path;

use super::*;

/// The projects' registry. The test's server stands in for the user's proxy, so the name is never looked up.
const REGISTRY: &str = "registry.test";
const TOOLCHAINS: [&str; 9] = ["cargo", "npm", "pnpm", "uv", "go", "java", "gradle", "cmake", "browser"];

/// Each project is a folder with these scripts. Only `test.sh` must be there.
const USER_SETS_UP: &str = "sh set-up.sh";
const ADDS_A_DEPENDENCY: &str = "sh add.sh";
const TESTS: &str = "sh test.sh";

#[test]
#[ignore = "needs every toolchain; scripts/toolchains runs it"]
fn every_toolchain_works_with_no_prompt_but_the_plans() {
    let chosen = std::env::var("TOOLCHAINS").unwrap_or_default();
    let mut failures = Vec::new();
    announce("| Project | `isolated`, `plan` | `isolated`, `build` | `restricted`, `plan` | `restricted`, `build` |");
    announce("|---|---|---|---|---|");
    for name in TOOLCHAINS.into_iter().filter(|name| chosen.is_empty() || chosen.split(' ').any(|it| it == *name)) {
        let results: Vec<_> = tiers().flat_map(|tier| try_out(name, tier)).collect();
        let cells: Vec<_> = results.iter().map(|result| *result.as_ref().unwrap_or(&"**fails**")).collect();
        announce(&format!("| {name} | {} |", cells.join(" | ")));
        failures.extend(results.into_iter().filter_map(Result::err));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn try_out(name: &str, tier: &str) -> [Result<&'static str, String>; 2] {
    let (project, _registry) = set_up(name, tier);
    let on_a_copy = format!("cp -a . $TMPDIR/copy && cd $TMPDIR/copy && {TESTS}");
    let mut plan = plan(&[("**", "modify"), ("**", "create")], &[]);
    (plan["network_commands"], plan["hosts"]) = (json!([ADDS_A_DEPENDENCY]), json!([REGISTRY]));
    let patient = |command: &str| call("run_shell", json!({"command": command, "timeout_seconds": 600}));

    let served = project.serve(&[]);
    let mut client = served.connect();
    let mut attempt = |steps: Vec<Step>| {
        let (is_a_build, before) = (steps.len() > 1, client.of("tool_finished").len());
        project.model.push(steps.into_iter().chain([say("Done.")]));
        client.say("Go");
        if is_a_build {
            client.approve();
        }
        let ended =
            client.until_match(|event| event["type"] == "turn_finished" || event["type"] == "approval_requested");
        assert_eq!(ended["type"], "turn_finished", "{name}, {tier}: {ended}");
        let failed = client.of("tool_finished").into_iter().skip(before).find(|it| it["is_error"] == true);
        failed.map_or(Ok(()), |it| Err(format!("{name}, {tier}: {}", it["output"].haystack())))
    };
    let in_plan =
        attempt(vec![patient(TESTS)]).map(|()| "works").or_else(|why| match why.contains("on a copy there") {
            true => attempt(vec![patient(&on_a_copy)]).map(|()| "on a copy"),
            false => Err(why),
        });
    let add = project.exists("add.sh").then(|| patient(ADDS_A_DEPENDENCY));
    let steps = [propose(plan)].into_iter().chain(add).chain([patient(TESTS)]);
    [in_plan, attempt(steps.collect()).map(|()| "works")]
}

fn set_up(name: &str, tier: &str) -> (Project, Server) {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/toolchains");
    let project = in_tier(project(), tier);
    let packages = project.outside();
    let registry = Server::start(move |request| {
        let path = packages.join(request.path.split_once(REGISTRY).map_or("", |(_, path)| path.trim_matches('/')));
        let (path, kind) = if path.is_dir() { (path.join("index"), "text/html") } else { (path, "application/json") };
        fs::read(path).map_or_else(|_| Response::text("").status(404), |body| Response::new(200, kind, body))
    });
    let rust = Path::new(env!("CARGO")).parent().unwrap().display();
    let project =
        project.env("http_proxy", registry.url()).env("PATH", format!("{rust}:{}", std::env::var("PATH").unwrap()));
    project.sh(&format!("cp -rL '{0}/{name}/.' . && cd ../outside && sh '{0}/publish.sh'", fixtures.display()));
    if project.exists("set-up.sh") {
        project.sh(USER_SETS_UP);
    }
    (project.git(), registry)
}
