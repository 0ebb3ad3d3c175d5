//! What the builder is told of proof's findings.

use signoff_protocol::{Location, ProofFinding};

use crate::prompt;

/// One round cures no more. The receipt has them all.
const MAX_TOLD: usize = 20;

pub(crate) fn for_builder(findings: &[ProofFinding]) -> String {
    let line = |finding: &ProofFinding| match finding.path.clone() {
        Some(path) => format!("- {}: {}", Location { path, line: finding.line }, finding.text),
        None => format!("- {}", finding.text),
    };
    let mut lines: Vec<String> = findings.iter().take(MAX_TOLD).map(line).collect();
    lines.extend((findings.len() > MAX_TOLD).then(|| format!("- And {} more.", findings.len() - MAX_TOLD)));
    format!("{}\n\n{}", prompt::FINDINGS, lines.join("\n"))
}
