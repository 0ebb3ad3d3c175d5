//! How a command ended, and how the model is told.

use std::path::PathBuf;
use std::time::Duration;

use signoff_protocol::HostPattern;

/// Enough to see what kind of files they were.
const MAX_NAMED: usize = 10;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Finished {
    /// `None` if it timed out or was cancelled.
    pub exit_code: Option<i32>,
    /// The limit that it ran into.
    pub timed_out: Option<Duration>,
    /// Both streams, in order, with the middle left out if it is long.
    pub output: String,
    /// Writes that a throwaway view took, relative to the workspace.
    pub dropped: Vec<PathBuf>,
    /// A sentence for each protected path that was put back. The user should see these too.
    pub put_back: Vec<String>,
    /// The sandbox stopped it: the cause, and the narrowest remedy.
    pub denial: Option<String>,
    /// What the user could open to let it through.
    pub hole: Option<Hole>,
    /// Where the sandbox may have played a part.
    pub notes: Vec<String>,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// For the model.
    pub fn render(&self) -> String {
        let ending = match (self.exit_code, self.timed_out) {
            (Some(0), _) if !self.output.trim().is_empty() => None,
            (Some(code), _) => Some(format!("Exit code {code}")),
            (None, Some(limit)) => Some(format!(
                "Timed out after {} s. Raise timeout_seconds, or use run_in_background.",
                limit.as_secs_f32()
            )),
            (None, None) => Some("Ended before it finished".into()),
        };
        with_remarks(&self.output, ending.into_iter().chain(self.remarks()))
    }

    /// What the sandbox has to say, a sentence each.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let dropped = (!self.dropped.is_empty()).then(|| {
            let named: Vec<_> = self.dropped.iter().take(MAX_NAMED).map(|path| path.to_string_lossy()).collect();
            let more = if self.dropped.len() > MAX_NAMED { " and more" } else { "" };
            format!("The workspace is read-only here, so these writes were dropped: {}{more}", named.join(", "))
        });
        let said = self.put_back.iter().chain(&self.denial).chain(&self.notes).cloned();
        dropped.into_iter().chain(said).map(|remark| format!("Sandbox: {remark}"))
    }
}

/// `output`, then each remark in brackets on a line of its own.
pub fn with_remarks(output: &str, remarks: impl Iterator<Item = String>) -> String {
    let output = Some(output.trim_end().to_owned()).filter(|output| !output.is_empty());
    output.into_iter().chain(remarks.map(|remark| format!("[{remark}]"))).collect::<Vec<_>>().join("\n")
}

/// A lasting exception that the user can make.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Hole {
    /// For `sandbox_ports`.
    Port(u16),
    /// For `sandbox_hosts`.
    Host(HostPattern),
    /// For `sandbox_env_files`. Absolute.
    EnvFile(PathBuf),
}
