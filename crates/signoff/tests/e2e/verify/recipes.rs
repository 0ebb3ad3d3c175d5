//! The examples that put `signoff verify` into other tools.

use super::*;

const HOOK: &str = include_str!("../../../../../examples/claude-code-stop-hook.sh");
const WORKFLOW: &str = include_str!("../../../../../examples/verify-pull-request.yml");
const UNTESTED: &str = "\n\ndef half(n):\n    return n / 2\n";

/// What `script` prints, with its exit code at the end. It finds `signoff` by name.
fn output_of(project: &Project, script: &str) -> String {
    let (outside, binary) = (project.outside(), project.binary().display());
    let outside = outside.display();
    project.sh(&format!(
        "export OUTSIDE='{outside}' PATH='{outside}':\"$PATH\"; ln -sf '{binary}' '{outside}/signoff'
        set +e; ({script}) 2>&1; echo \"exit $?\""
    ))
}

#[test]
fn the_stop_hook_sends_unproven_work_back_once() {
    let project = fixed().file("calc.py", format!("{FIXED}{UNTESTED}"));
    project.write(project.outside().join("hook"), HOOK);
    let stop = |is_again: bool| {
        let event = format!(r#"{{"hook_event_name":"Stop","stop_hook_active":{is_again}}}"#);
        output_of(&project, &format!("export CLAUDE_PROJECT_DIR=$PWD; cd /; echo '{event}' | sh \"$OUTSIDE/hook\""))
    };
    let first = stop(false);
    assert!(first.contains("calc.py:5") && first.ends_with("exit 2\n"), "{first}");
    assert_eq!(stop(false), "exit 0\n", "the same tree is not verified twice");
    let answered = stop(true);
    assert!(answered.contains("calc.py:5") && answered.ends_with("exit 1\n"), "{answered}");

    project.write("calc.py", format!("{FIXED}{}", UNTESTED.replace("/ 2", "* 0.5")));
    let second = stop(true);
    assert!(second.contains("calc.py:5") && second.ends_with("exit 1\n"), "{second}");

    project.write("test_half.py", "import calc\n\nassert calc.half(8) == 4\n");
    assert_eq!(stop(false), "exit 0\n");
    project.write("test_half.py", "import calc\n\nassert calc.half(8) == 5\n");
    assert!(stop(false).ends_with("exit 2\n"));
}

#[test]
fn the_workflow_marks_each_finding_on_its_line() {
    let project = fixed().file("a,b%.py", UNTESTED);
    let body = |step: &str| -> String {
        let lines = step.lines().take_while(|line| line.is_empty() || line.starts_with("          "));
        lines.map(|line| format!("{}\n", line.get(10..).unwrap_or_default())).collect()
    };
    let steps: Vec<String> = WORKFLOW.split("run: |\n").skip(1).map(body).collect();
    project.write(project.outside().join("verify"), &steps[0]);
    project.write(project.outside().join("mark"), &steps[1]);
    let step = |command: &str| {
        let variables = r#"export BASE=HEAD RUNNER_TEMP="$OUTSIDE" GITHUB_STEP_SUMMARY="$OUTSIDE/summary""#;
        output_of(&project, &format!("{variables}; {command}"))
    };

    assert!(step(r#"bash -e "$OUTSIDE/verify""#).ends_with("exit 5\n"));
    assert_eq!(
        step(r#"python3 "$OUTSIDE/mark""#),
        "::warning file=a%2Cb%25.py,line=3,title=unnoticed_lines::No test notices if `half` skips its work.\nexit 0\n"
    );
    assert!(project.read(project.outside().join("summary")).contains("Fails without this change"));
}
