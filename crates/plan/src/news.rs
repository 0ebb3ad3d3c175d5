//! What a follow-up adds to its plan's last receipt.

use signoff_protocol::{FileDiff, ProofFinding, Receipt, ReceiptFile, counted};

/// `whole` without what `earlier` has said, and with `files` as the changes since.
pub fn news(whole: &Receipt, earlier: &Receipt, files: &[FileDiff]) -> Receipt {
    let listed = |file: &FileDiff| whole.files.iter().find(|listed| listed.path == file.path);
    let file = |file: &FileDiff| ReceiptFile {
        path: file.path.clone(),
        change: file.change,
        planned: listed(file).is_none_or(|listed| listed.planned),
        admitted: listed(file).and_then(|listed| listed.admitted),
        lines_added: file.lines_added,
        lines_removed: file.lines_removed,
    };
    let mut news = Receipt { files: files.iter().map(file).collect(), manual_checks: Vec::new(), ..whole.clone() };
    news.checks.iter_mut().for_each(|check| check.before = None);
    news.flags.retain(|flag| !earlier.flags.contains(flag));
    news.git.retain(|sentence| !earlier.git.contains(sentence));
    news.amendments.retain(|pattern| !earlier.amendments.contains(pattern));
    if let Some((proof, earlier)) = news.proof.as_mut().zip(earlier.proof.as_ref()) {
        proof.findings.retain(|finding| !earlier.findings.iter().any(|said| is_the_same(said, finding)));
    }
    if let held @ 1.. = warnings_in(whole) - warnings_in(&news) {
        news.flags.push(format!("Still true: {} of the last receipt", counted(held, "warning")));
    }
    news
}

/// A finding's line moves with the edits above it.
fn is_the_same(one: &ProofFinding, other: &ProofFinding) -> bool {
    (one.code, &one.path, &one.text) == (other.code, &other.path, &other.text)
}

fn warnings_in(receipt: &Receipt) -> usize {
    receipt.flags.len() + receipt.proof.as_ref().map_or(0, |proof| proof.findings.len())
}
