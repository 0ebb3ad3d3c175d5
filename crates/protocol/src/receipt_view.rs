//! The receipt as people read it. Its order, headings and words are decided here, and front ends only draw it.

use std::fmt;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::choices::TOP_FOLDER;
use crate::{
    Admitted, Change, FileDiff, Proof, ProofFinding, ProofVerdict, Receipt, ReceiptCheck, ReceiptFile, ReceiptStatus,
    Waiver, counted, short_count, short_duration,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReceiptView {
    /// `Receipt: passed`. Scripts look for this line.
    pub heading: String,
    /// The plan's title, if there was a plan.
    pub title: Option<String>,
    /// In a word or two, such as `Partly proven`.
    pub verdict: Phrase,
    /// The verdict in sentences.
    pub summary: String,
    /// What the verdict does not say.
    pub caveat: Option<String>,
    /// None is empty.
    pub sections: Vec<ReceiptSection>,
    pub totals: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Phrase {
    pub text: String,
    pub tone: Tone,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Good,
    Bad,
    Caution,
    Quiet,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReceiptSection {
    pub heading: String,
    pub rows: Vec<ReceiptRow>,
}

/// In a `text`, backticks mark code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ReceiptRow {
    /// A reason to trust the receipt less.
    Warning {
        text: String,
        location: Option<Location>,
    },
    /// A model's words, which may run over several lines.
    Quote {
        text: String,
    },
    File {
        path: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        renamed_from: Option<String>,
        change: Change,
        lines_added: u64,
        lines_removed: u64,
        warning: Option<String>,
    },
    /// `results` are read in a row, and `tone` is that of the last run.
    Check {
        command: String,
        tone: Tone,
        results: Vec<Phrase>,
    },
    /// A command or a pattern.
    Code {
        code: String,
    },
    Sentence {
        text: String,
    },
    /// Something for a person to do.
    Task {
        text: String,
    },
    /// Stands for the rows that were left out.
    More {
        text: String,
    },
}

/// A file of the workspace, or a line in one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub path: String,
    pub line: Option<u32>,
}

impl ReceiptView {
    /// No section lists more than `max_rows`.
    pub fn new(receipt: &Receipt, max_rows: usize) -> Self {
        if let Some(news) = &receipt.news {
            let title = receipt.title.as_ref().map(|title| format!("Follow-up: {title}"));
            let caveat = Some("The verdict is of the whole plan. Only what is new is listed.".to_owned());
            return Self { title, caveat, ..Self::new(news, max_rows) };
        }
        let (verdict, summary) = verdict(receipt);
        let shows_coverage =
            receipt.proof.as_ref().is_some_and(|it| matches!(it.verdict, ProofVerdict::Proven | ProofVerdict::Partial));
        let section = |(heading, mut rows): (&str, Vec<ReceiptRow>)| {
            let left_out = rows.split_off(rows.len().min(max_rows)).len();
            rows.extend((left_out > 0).then(|| ReceiptRow::More { text: format!("and {left_out} more") }));
            (!rows.is_empty()).then(|| ReceiptSection { heading: heading.to_owned(), rows })
        };
        Self {
            heading: match receipt.status {
                // After a commit or a switch of branch, the status would read as a failure.
                ReceiptStatus::Unverified if only_ran_git(receipt) => "Receipt: done".to_owned(),
                status => format!("Receipt: {status}"),
            },
            title: receipt.title.clone(),
            verdict,
            summary,
            caveat: (shows_coverage && !only_ran_git(receipt)).then(|| Proof::LIMIT.to_owned()),
            sections: sections(receipt).into_iter().filter_map(section).collect(),
            totals: totals(receipt).join(" · "),
        }
    }

    /// The receipt after its edits to the paths in `undone` were taken back. `left` is what remains of its changes.
    pub fn after_undo(receipt: &Receipt, left: &[FileDiff], undone: &[String], max_rows: usize) -> Self {
        let mut view = Self::new(receipt, max_rows);
        // An undo that came before the receipt is part of what it says.
        let fate = |path: &String| {
            let then =
                receipt.shown().files.iter().find(|file| file.path == *path && file.change != Change::Untouched)?;
            match left.iter().find(|file| file.path == *path) {
                _ if !undone.contains(path) => None,
                None => Some("undone"),
                Some(now) if (now.lines_added, now.lines_removed) == (then.lines_added, then.lines_removed) => None,
                Some(_) => Some("partly undone"),
            }
        };
        if receipt.shown().files.iter().all(|file| fate(&file.path).is_none()) {
            return view;
        }
        for row in view.sections.iter_mut().flat_map(|section| &mut section.rows) {
            if let ReceiptRow::File { path, warning, .. } = row {
                *warning = fate(path).map(str::to_owned).or(warning.take());
            }
        }
        let (label, tone, summary) = match left.is_empty() {
            true => ("Undone", Tone::Quiet, "These changes were taken back. What follows is from before that."),
            false => ("Partly undone", Tone::Caution, "No check has run on what is left. `/check` runs them again."),
        };
        let heading = format!("Receipt: {}", label.to_lowercase());
        Self { heading, verdict: phrase(label, tone), summary: summary.to_owned(), caveat: None, ..view }
    }
}

/// The two words for a file in a list: what happened to it, and its name.
pub fn change_and_name(change: Change, path: &str, renamed_from: Option<&str>) -> (String, String) {
    match renamed_from {
        Some(from) => ("renamed".to_owned(), format!("{from} → {path}")),
        None => (change.to_string(), path.to_owned()),
    }
}

fn phrase(text: impl Into<String>, tone: Tone) -> Phrase {
    Phrase { text: text.into(), tone }
}

fn only_ran_git(receipt: &Receipt) -> bool {
    receipt.files.is_empty() && receipt.checks.is_empty() && receipt.flags.is_empty() && !receipt.git.is_empty()
}

fn verdict(receipt: &Receipt) -> (Phrase, String) {
    let (label, tone, summary) = match (receipt.status, &receipt.proof) {
        (ReceiptStatus::Failed, _) => ("Checks failed", Tone::Bad, "A check fails on the final tree."),
        (ReceiptStatus::Unverified, _) if only_ran_git(receipt) => {
            ("Nothing to check", Tone::Quiet, "No file was edited.")
        }
        (ReceiptStatus::Unverified, None) => ("Unverified", Tone::Caution, "No check vouches for this change."),
        (ReceiptStatus::Passed, None) => ("Checks passed", Tone::Good, "Signoff ran them on the final tree."),
        (_, Some(Proof { verdict, summary, .. })) => match verdict {
            ProofVerdict::Proven => ("Proven", Tone::Good, summary.as_str()),
            ProofVerdict::Partial => ("Partly proven", Tone::Caution, summary.as_str()),
            ProofVerdict::Unproven => ("Not proven", Tone::Caution, summary.as_str()),
            ProofVerdict::NotNeeded => ("No proof needed", Tone::Good, summary.as_str()),
        },
    };
    (phrase(label, tone), summary.to_owned())
}

fn sections(receipt: &Receipt) -> [(&'static str, Vec<ReceiptRow>); 11] {
    use ReceiptRow::{Code, Quote, Sentence, Task, Warning};
    let rows = |texts: &[String], row: fn(String) -> ReceiptRow| texts.iter().cloned().map(row).collect::<Vec<_>>();
    let findings = receipt.proof.iter().flat_map(|proof| &proof.findings).map(finding);
    let flags = rows(&receipt.flags, |text| Warning { text, location: None });
    let claim = receipt.proof.as_ref().map_or(&[][..], |proof| proof.claim.as_slice());
    [
        ("Look closer", findings.chain(flags).collect()),
        ("The builder's claim, which nothing has checked", rows(claim, |text| Quote { text })),
        ("Files", files(receipt)),
        ("Checks", receipt.checks.iter().map(check).collect()),
        ("The challenge wrote these tests", rows(&receipt.challenge_tests, |code| Code { code })),
        ("Git", rows(&receipt.git, |text| Sentence { text })),
        ("Added to the plan", amendments(receipt)),
        ("Refused or put back", rows(&receipt.refusals, |text| Sentence { text })),
        ("Hosts reached", rows(&receipt.hosts, |code| Code { code })),
        ("Ran outside the sandbox, where undo cannot reach", rows(&receipt.unconfined_commands, |code| Code { code })),
        ("For you to check", rows(&receipt.manual_checks, |text| Task { text })),
    ]
}

fn finding(finding: &ProofFinding) -> ReceiptRow {
    let location = finding.path.clone().map(|path| Location { path, line: finding.line });
    ReceiptRow::Warning { text: finding.text.clone(), location }
}

/// The two halves of a rename are one row, with the warning of either.
fn files(receipt: &Receipt) -> Vec<ReceiptRow> {
    let warning = |file: &ReceiptFile| match (file.change, file.admitted) {
        (Change::Untouched, _) => Some("planned, but not changed"),
        _ if file.planned || receipt.title.is_none() => None,
        (_, Some(Admitted::Lockfile)) => None,
        _ if is_amendment(receipt, file) => Some("added to the plan"),
        _ => Some("not in the plan as approved"),
    };
    let row = |file: &ReceiptFile| {
        let rename = receipt.renames.iter().find(|rename| rename.to == file.path);
        let origin = rename.and_then(|rename| receipt.files.iter().find(|file| file.path == rename.from));
        ReceiptRow::File {
            path: file.path.clone(),
            renamed_from: rename.map(|rename| rename.from.clone()),
            change: if rename.is_some() { Change::Modified } else { file.change },
            lines_added: rename.map_or(file.lines_added, |rename| rename.lines_added),
            lines_removed: rename.map_or(file.lines_removed, |rename| rename.lines_removed),
            warning: warning(file).or_else(|| origin.and_then(warning)).map(str::to_owned),
        }
    };
    let is_origin = |file: &ReceiptFile| receipt.renames.iter().any(|rename| rename.from == file.path);
    receipt.files.iter().filter(|file| !is_origin(file)).map(row).collect()
}

/// The receipts of earlier versions have no `admitted`.
fn is_amendment(receipt: &Receipt, file: &ReceiptFile) -> bool {
    !file.planned && (file.admitted == Some(Admitted::Amendment) || receipt.amendments.contains(&file.path))
}

/// Those that no file's own row tells of.
fn amendments(receipt: &Receipt) -> Vec<ReceiptRow> {
    let is_told =
        |pattern: &String| receipt.files.iter().any(|file| file.path == *pattern && is_amendment(receipt, file));
    let row = |pattern: &String| match pattern == TOP_FOLDER.0 {
        true => ReceiptRow::Sentence { text: TOP_FOLDER.1.to_owned() },
        false => ReceiptRow::Code { code: pattern.clone() },
    };
    receipt.amendments.iter().filter(|pattern| !is_told(pattern)).map(row).collect()
}

fn check(check: &ReceiptCheck) -> ReceiptRow {
    let before = check.before.map(|code| match (code, &check.unwritten) {
        (0, _) => phrase("passed before", Tone::Quiet),
        (_, None) => phrase("failed before", Tone::Quiet),
        (_, Some(_)) => phrase("had no test file before", Tone::Quiet),
    });
    let after = match (check.waiver, check.after) {
        (Some(Waiver::Skip), _) => phrase("skipped", Tone::Caution),
        (_, None) => phrase("did not run", Tone::Caution),
        (_, Some(0)) => phrase("passes", Tone::Good),
        (_, Some(code)) => phrase(format!("fails (exit {code})"), Tone::Bad),
    };
    let known = (check.waiver == Some(Waiver::KnownToFail)).then(|| phrase("known to fail", Tone::Quiet));
    let tone = after.tone;
    let results = before.into_iter().chain([after]).chain(known).collect();
    ReceiptRow::Check { command: check.command.clone(), tone, results }
}

fn totals(receipt: &Receipt) -> Vec<String> {
    let mut parts = vec![short_duration(receipt.seconds.round() as u64)];
    parts.extend((receipt.repair_rounds > 0).then(|| counted(receipt.repair_rounds as usize, "repair round")));
    let proof_runs = receipt.proof.as_ref().map(|proof| proof.runs as usize).filter(|runs| *runs > 0);
    parts.extend(proof_runs.map(|runs| format!("{} for proof", counted(runs, "run"))));
    let usage = receipt.usage;
    if usage.requests > 0 {
        let (input, output) = (short_count(usage.input_tokens), short_count(usage.output_tokens));
        parts.push(format!("{input} tokens in{}, {output} out", usage.cached_text()));
        parts.extend(usage.cost_usd.map(|_| usage.cost_text()));
    }
    parts
}

impl Tone {
    /// For a check's row, where there may be no colour.
    pub fn mark(self) -> &'static str {
        match self {
            Self::Good => "✓",
            Self::Bad => "✗",
            Self::Caution | Self::Quiet => "-",
        }
    }
}

impl Location {
    /// A `file:` URL, or without a workspace one that is relative to it. It holds nothing that needs escaping.
    pub fn url(&self, workspace: Option<&Path>) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
        let (scheme, path) = match workspace {
            Some(workspace) => ("file://", workspace.join(&self.path)),
            None => ("", self.path.trim_start_matches('/').into()),
        };
        let line = self.line.map(|line| format!("#L{line}")).unwrap_or_default();
        format!("{scheme}{}{line}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}
