//! The `restricted` tier on macOS: a Seatbelt profile, applied by the system's `sandbox-exec`.

mod trial;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use signoff_protocol::Tier;
use tokio::task::JoinSet;

use crate::backend::Backend;
use crate::paths::{existing, is_under};
use crate::process::Shell;
use crate::view::View;
use crate::{Process, SandboxError};

const BASE: &str = include_str!("seatbelt/base.sb");
const NETWORK: &str = include_str!("seatbelt/network.sb");
/// For any command that may reach a server beyond this machine.
const TLS: &str = include_str!("seatbelt/tls.sb");

struct Seatbelt;

/// The profile must let a shell start, and must keep it from what a view closes.
#[cfg_attr(not(target_os = "macos"), expect(dead_code, reason = "compiled elsewhere only to be tested"))]
pub(crate) fn canary(workspace: &Path) -> Result<Box<dyn Backend>, String> {
    match trial::run(workspace, |view| Seatbelt.shell(view)) {
        Ok(()) => Ok(Box::new(Seatbelt)),
        Err(error) => Err(format!("Seatbelt did not hold: {error}. It cannot be used from inside another sandbox.")),
    }
}

impl Backend for Seatbelt {
    fn tier(&self) -> Tier {
        Tier::Restricted
    }

    fn gaps(&self) -> Vec<String> {
        let gaps = [
            "The Seatbelt profile has not been tested on macOS.",
            "Commands can reach every port on this machine's loopback, and so a proxy of yours that listens there.",
            "A command that may use the network can ask the keychain for what you have let its program read.",
            "A process that leaves its process group is not ended with its command.",
        ];
        gaps.map(String::from).into()
    }

    fn shell(&self, view: &View) -> Command {
        // Apple's tools use the user's temp and cache folders whatever TMPDIR says.
        let apple = existing([std::env::temp_dir(), std::env::temp_dir().join("../C")]);
        let apple = apple.into_iter().filter(|folder| folder.starts_with("/private/var/folders"));
        let Profile { text, paths } = Profile::new(view, &apple.collect::<Vec<_>>());
        let mut command = Command::new("/usr/bin/sandbox-exec");
        command.arg("-p").arg(text);
        for (index, path) in paths.iter().enumerate() {
            let mut definition = std::ffi::OsString::from(format!("-DP{index}="));
            definition.push(path);
            command.arg(definition);
        }
        command.arg("--").arg(crate::process::shell());
        command
    }

    fn start(&self, shell: Shell, _: &View, _: &mut JoinSet<()>) -> Result<Process, SandboxError> {
        Ok(shell.start(())?)
    }
}

/// Paths are passed as parameters, so no file name can change the profile's meaning.
struct Profile {
    text: String,
    paths: Vec<PathBuf>,
}

impl Profile {
    /// The last rule that matches decides.
    fn new(view: &View, system_temp: &[PathBuf]) -> Self {
        let mut profile = Self { text: BASE.into(), paths: Vec::new() };
        profile.add("allow file-write*", system_temp);
        profile.add("deny file-write*", (!view.workspace.as_os_str().is_empty()).then_some(&view.workspace));
        profile.add("allow file-write*", view.writable.iter().chain(&view.temp));
        profile.add("allow network-bind network-outbound", &view.temp);
        profile.add("deny file-write*", &view.read_only);
        for hidden in &view.hidden {
            profile.add("deny file-read-data file-write*", [hidden]);
            let is_inside = |path: &&PathBuf| path.starts_with(hidden);
            profile.add("allow file-read-data", view.shown.iter().filter(is_inside));
            let writable = view.writable.iter().chain(&view.temp).filter(|path| is_under(path, &view.shown));
            profile.add("allow file-write*", writable.filter(is_inside));
        }
        // Rules go by path, so moving a folder would free what is in it.
        let above = view.read_only.iter().chain(&view.hidden).flat_map(|path| path.ancestors().skip(1));
        for folder in above.filter(|folder| is_under(folder, &view.writable)).collect::<BTreeSet<_>>() {
            profile.add_one("deny file-write-unlink", "literal", folder);
        }
        if view.network {
            profile.text += NETWORK;
        }
        // The proxy is on loopback, which the base allows.
        if view.network || view.exit.as_ref().is_some_and(|exit| exit.pass.leads_anywhere()) {
            profile.text += TLS;
        }
        profile
    }

    fn add<'a>(&mut self, rule: &str, paths: impl IntoIterator<Item = &'a PathBuf>) {
        paths.into_iter().for_each(|path| self.add_one(rule, "subpath", path));
    }

    fn add_one(&mut self, rule: &str, filter: &str, path: &Path) {
        self.text += &format!("({rule} ({filter} (param \"P{}\")))\n", self.paths.len());
        self.paths.push(path.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn denials_follow_grants_and_paths_stay_out_of_the_text() {
        let workspace = PathBuf::from("/w\") (allow default) (\"");
        let view = View {
            temp: Some("/temp".into()),
            writable: vec![workspace.clone()],
            read_only: vec![workspace.join(".git/hooks")],
            hidden: vec!["/home/.ssh".into()],
            workspace: workspace.clone(),
            ..View::default()
        };
        let Profile { text, paths } = Profile::new(&view, &[]);
        let expected = r#"(deny file-write* (subpath (param "P0")))
(allow file-write* (subpath (param "P1")))
(allow file-write* (subpath (param "P2")))
(allow network-bind network-outbound (subpath (param "P3")))
(deny file-write* (subpath (param "P4")))
(deny file-read-data file-write* (subpath (param "P5")))
(deny file-write-unlink (literal (param "P6")))
(deny file-write-unlink (literal (param "P7")))
"#;
        assert_eq!(text.strip_prefix(BASE), Some(expected));
        let rest = ["/temp".into(), "/temp".into(), workspace.join(".git/hooks"), "/home/.ssh".into()];
        assert_eq!(
            paths,
            [&[workspace.clone(), workspace.clone()][..], &rest, &[workspace.clone(), workspace.join(".git")]].concat()
        );
    }

    #[test]
    fn a_read_only_workspace_stays_so_inside_the_temp_folder() {
        let view = View { workspace: "/T/project".into(), ..View::default() };
        let Profile { text, paths } = Profile::new(&view, &["/T".into()]);
        assert!(text.ends_with("(deny file-write* (subpath (param \"P1\")))\n"), "{text}");
        assert_eq!(paths[1], view.workspace);
    }

    #[test]
    fn the_temp_folder_stays_usable_inside_the_hidden_state() {
        let (hidden, shown) = (vec!["/state".into()], vec!["/state/scratch".into()]);
        let view = View { temp: Some("/state/scratch/tmp".into()), hidden, shown, ..View::default() };
        let Profile { text, paths } = Profile::new(&view, &[]);
        let expected = r#"(deny file-read-data file-write* (subpath (param "P2")))
(allow file-read-data (subpath (param "P3")))
(allow file-write* (subpath (param "P4")))
"#;
        assert!(text.contains(expected), "{text}");
        assert_eq!(paths[2..5], ["/state", "/state/scratch", "/state/scratch/tmp"].map(PathBuf::from));
    }

    #[test]
    fn the_network_is_loopback_unless_granted() {
        let text = |network| Profile::new(&View { network, ..View::default() }, &[]).text;
        let anywhere = "(allow network-outbound (remote ip \"*:*\"))";
        assert!(text(false).contains("(deny default)") && text(false).contains("(remote ip \"localhost:*\")"));
        assert!(!text(false).contains(anywhere) && text(true).contains(anywhere));
        assert!(!text(false).contains("SecurityServer") && text(true).contains("com.apple.SecurityServer"));
        assert_eq!(text(true).matches('(').count(), text(true).matches(')').count());
    }
}
