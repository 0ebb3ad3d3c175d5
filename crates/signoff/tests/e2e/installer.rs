//! The installer, against a release in a scratch folder.

use super::*;

const TRIPLES: &str = "x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu x86_64-apple-darwin aarch64-apple-darwin";

/// The workspace holds the release's files.
fn release() -> Project {
    let project = project()
        .file("install.sh", include_str!("../../../../scripts/install"))
        .file("signoff-9/bin/signoff", "#!/bin/sh\necho signoff 9\n")
        .file("signoff-9/share/man/man1/signoff.1", "page");
    project.sh(&format!(
        "chmod +x signoff-9/bin/signoff; for triple in {TRIPLES}; do tar -czf signoff-$triple.tar.gz signoff-9; done
         shasum -a 256 *.tar.gz > SHA256SUMS"
    ));
    project.write(project.home().join(".local/bin/signoff"), "the old one");
    let url = format!("file://{}", project.root().display());
    project.env("SIGNOFF_RELEASE_URL", url)
}

#[test]
fn it_replaces_the_binary_and_says_what_is_left_to_do() {
    let project = release();
    assert_contains!(project.sh("sh < install.sh"), "/.local/bin to your PATH");
    let found = project.sh("cd ~/.local; bin/signoff; ls -A bin; cat share/man/man1/signoff.1");
    assert_eq!(found, "signoff 9\nsignoff\npage");
}

#[test]
fn a_damaged_or_missing_archive_installs_nothing() {
    let damages = [("for it in *.tar.gz; do echo >> $it; done", "checksum"), ("rm *.tar.gz", "could not download")];
    for (damage, cause) in damages {
        let project = release();
        assert_contains!(project.sh(&format!("{damage}; ! sh < install.sh 2>&1")), cause);
        assert_eq!(project.sh("cd ~/.local/bin; ls -A; cat signoff"), "signoff\nthe old one");
    }
}
