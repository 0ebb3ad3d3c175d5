//! Trying a profile on real files before it is trusted.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use crate::view::View;

/// Each line names what went wrong. The real workspace is only asked about, so a profile that fails leaves no trace.
const SCRIPT: &str = r#"
test -r . || echo "the workspace cannot be read"
test -w . && [ "${1#"$(pwd -P)"}" = "$1" ] && echo "the workspace can be written to"
cd "$1" || exit
(echo > open/new) || echo "a writable folder cannot be written to"
(echo > new) && echo "a read-only folder can be written to"
(echo >> open/protected) && echo "a protected file can be written to"
(read -r _ < open/hidden) && echo "a hidden file can be read"
exit 0
"#;

/// `confine` gives a shell that is held to a view. The error says what did not hold.
pub(super) fn run(workspace: &Path, confine: impl Fn(&View) -> Command) -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let top = folder.path().canonicalize()?;
    let open = top.join("open");
    fs::create_dir(&open)?;
    ["protected", "hidden"].iter().try_for_each(|name| fs::write(open.join(name), "text\n"))?;
    let view = View {
        workspace: top.clone(),
        // A workspace such as the temp folder holds the trial's own files.
        read_only: [open.join("protected"), workspace.into()].into_iter().filter(|it| !top.starts_with(it)).collect(),
        hidden: vec![open.join("hidden")],
        writable: vec![open],
        // So that every part of the profile is compiled.
        network: true,
        ..View::default()
    };
    let mut shell = confine(&view);
    let ran = shell.args(["-c", SCRIPT, "trial"]).arg(&top).current_dir(workspace).stdin(Stdio::null()).output()?;
    let said = String::from_utf8_lossy(if ran.status.success() { &ran.stdout } else { &ran.stderr });
    match ran.status.success() && said.is_empty() {
        true => Ok(()),
        false if said.is_empty() => Err(io::Error::other(format!("the shell ended with {}", ran.status))),
        false => Err(io::Error::other(said.lines().collect::<Vec<_>>().join("; "))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_that_is_not_confined_fails_and_leaves_no_trace() {
        let workspace = tempfile::tempdir().unwrap();
        let error = run(workspace.path(), |_| Command::new(crate::process::shell())).unwrap_err();
        let expected = "the workspace can be written to; a read-only folder can be written to; \
            a protected file can be written to; a hidden file can be read";
        assert_eq!(error.to_string(), expected);
        assert_eq!(fs::read_dir(workspace.path()).unwrap().count(), 0);
    }

    #[test]
    fn a_shell_that_does_not_start_fails() {
        assert!(run(Path::new("/"), |_| Command::new("false")).is_err());
    }

    #[cfg(target_os = "macos")]
    #[test]
    fn the_profile_holds_and_has_room_for_a_here_document() {
        use crate::backend::Backend;

        let folder = tempfile::tempdir().unwrap();
        let workspace = folder.path().canonicalize().unwrap();
        run(&workspace, |view| super::super::Seatbelt.shell(view)).unwrap();
        let mut shell = super::super::Seatbelt.shell(&View { workspace: workspace.clone(), ..View::default() });
        let ran = shell.args(["-c", "/bin/bash -c 'cat <<END\ntext\nEND'"]).current_dir(workspace).output().unwrap();
        assert_eq!(ran.stdout, b"text\n");
    }
}
