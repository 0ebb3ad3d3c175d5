//! A resumed session blames the user only for what the user did.

use super::*;

#[test]
fn a_renamed_folder_deletes_no_file_and_hides_no_edit() {
    let project = calc().script([read("calc.py"), read("test_calc.py"), say("Read."), say("Yes.")]);
    run(&project, &["Look"]).exits(0);
    project.sh("echo '# mine' >> calc.py");
    let renamed = project.root().with_file_name("renamed");
    std::fs::rename(project.root(), &renamed).unwrap();
    assert!(
        project
            .command(&["run", "--continue", "Still there?"])
            .current_dir(&renamed)
            .output()
            .unwrap()
            .status
            .success()
    );
    std::fs::rename(&renamed, project.root()).unwrap();
    let news = latest_news(&project);
    assert_contains!(news, "read them again: calc.py");
    assert!(!news.contains("deleted") && !news.contains("test_calc.py"), "{news}");
}

#[test]
fn temp_files_are_not_the_users() {
    for tier in tiers() {
        let steps =
            [shell("echo hi > $TMPDIR/a.txt"), read("$TMPDIR/a.txt"), write("$TMPDIR/b.txt", "b"), say("Done.")];
        let project = in_tier(calc(), tier).script(steps);
        assert_contains!(outputs(&run(&project, &["--mode", "accept-edits", "Go"]).exits(0))[1], "hi");
        project.model.push([say("Yes.")]);
        run(&project, &["--continue", "Still there?"]).exits(0);
        assert!(!latest_news(&project).contains("The user changed"), "{}", latest_news(&project));
    }
}
