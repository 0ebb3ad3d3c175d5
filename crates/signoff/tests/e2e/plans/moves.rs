//! A move happens whole or not at all.

use super::*;

/// The status after a turn that follows a built plan.
#[track_caller]
fn after(request: &str, command: &str, code: i32) -> String {
    let project = fixing(calc().file("b.txt", "b\n").file("docs/d.txt", "d\n").git());
    run(&project, &["--approve", "Go"]).exits(0);
    project.sh("git commit -qam Fix");
    project.model.push([shell(command), say("Done.")]);
    run(&project, &["--continue", request]).exits(code);
    project.sh("git status --porcelain")
}

#[test]
fn one_that_the_user_spells_out_is_no_amendment() {
    for (request, command, status) in [
        ("Rename b.txt to c.txt", "git mv b.txt c.txt", "R  b.txt -> c.txt\n"),
        ("Please rename the file `b.txt` to `c.txt`.", "cp b.txt c.txt; rm b.txt", " D b.txt\n?? c.txt\n"),
        ("move b.txt into docs/", "git mv b.txt docs", "R  b.txt -> docs/b.txt\n"),
        ("Rename docs/d.txt to e.txt", "git mv docs/d.txt docs/e.txt", "R  docs/d.txt -> docs/e.txt\n"),
    ] {
        assert_eq!(after(request, command, 0), status, "{request}");
    }
}

#[test]
fn any_other_is_put_back_under_its_old_name_alone() {
    for (request, command) in [
        ("Copy b.txt to c.txt", "git mv b.txt c.txt"),
        ("Don't rename b.txt to c.txt", "mv b.txt c.txt"),
        ("Rename b.txt to c.txt", "git mv b.txt z.txt"),
        ("Rename the variable in b.txt to c.d", "rm b.txt"),
    ] {
        assert_eq!(after(request, command, 3), "", "{request}");
    }
}
