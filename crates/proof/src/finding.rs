//! Making a finding, and whether the builder can cure it.

use signoff_protocol::{ProofCode, ProofFinding};

/// Whether more work on the code or its tests can make this finding go away.
pub fn is_curable(finding: &ProofFinding) -> bool {
    // The checks are the plan's, and the builder cannot change them.
    !matches!(finding.code, ProofCode::CannotFail | ProofCode::NotTried)
}

pub(crate) fn finding(code: ProofCode, text: impl Into<String>) -> ProofFinding {
    ProofFinding { code, text: text.into(), path: None, line: None }
}

/// `line` counts from 0.
pub(crate) fn finding_at(code: ProofCode, text: impl Into<String>, path: &str, line: Option<usize>) -> ProofFinding {
    let line = line.and_then(|line| u32::try_from(line + 1).ok());
    ProofFinding { code, text: text.into(), path: Some(path.into()), line }
}
