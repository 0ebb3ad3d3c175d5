//! The safety net raises no question about ordinary work.

use super::*;

#[test]
fn clearing_temporary_files_stands() {
    let project = repository("auto").file(".gitignore", "/tmp\n*.db*\n").git();
    let project = project.file("tmp/run.json", "{}").file("dev.db", "rows").file("dev.db-wal", "more rows");
    let project = fixing_calc_and(project, "rm -r tmp && cat dev.db-wal >> dev.db && rm dev.db-wal");
    assert_contains!(build(&project, 0).event("receipt")["flags"], "tmp/run.json");
    assert_eq!(project.read("dev.db"), "rowsmore rows");
}

#[test]
fn a_command_may_take_out_one_of_several_uncommitted_lines() {
    let project = repository("auto").file("calc.py", format!("import os\n{BROKEN}LIMIT = 3\nNAME = 'total'\n"));
    let project = fixing_calc_and(project, "sed -i '/^import/d' calc.py");
    build(&project, 0);
    assert_eq!(project.read("calc.py"), format!("{FIXED}LIMIT = 3\nNAME = 'total'\n"));
}

#[test]
fn a_lockfile_follows_its_manifest() {
    let project = repository("auto").file("package.json", "{}\n").file("package-lock.json", "").git();
    let project = project.file("package-lock.json", "left-pad\n");
    let planned = propose(plan(&[("package.json", "modify")], &[]));
    project.model.push([planned, shell("echo >> package.json && : > package-lock.json"), say("Done.")]);
    build(&project, 0);
    assert_eq!(project.read("package-lock.json"), "");
}

#[test]
fn without_git_what_a_compiler_makes_is_no_amendment() {
    let project = project().file("calc.py", BROKEN).file("main.c", "int main(void) { return 0; }\n");
    let project = fixing_calc_and(project, "cc -c main.c && cc main.o -o app && cc main.o -o app -O1");
    assert_eq!(changed(&build(&project, 0).event("receipt")), ["calc.py"]);
    assert!(project.exists("app"));
}
