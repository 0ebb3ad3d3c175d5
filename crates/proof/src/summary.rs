//! From what the experiments showed to a verdict, and to the sentence that says it.

use signoff_protocol::{Proof, ProofCode, ProofFinding, ProofVerdict, counted, some_of};

use crate::finding::finding;

/// The sentence names this many untested parts. The findings name them all.
const MAX_NAMED: usize = 3;
/// Why [`with_untried`] is given the files that a difference passes over.
pub const NOT_COMPARED: &str = "Links, submodules and very large files are not compared.";
const COULD_NOT_TELL: &str = "It could not be told whether the checks need this change.";

/// What the experiments showed of the change as a whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shown {
    NoSource,
    /// No source changed, but whether the tests run and pass still matters.
    OnlyTests,
    NoChecks,
    ChecksFail,
    /// The checks pass with and without the change.
    Nothing,
    CouldNotTell,
    FailsWithout,
    /// A refactor whose old tests pass.
    BehaviourKept,
    BehaviourChanged,
}

#[derive(Debug, Default)]
pub(crate) struct Parts {
    pub total: usize,
    pub tested: usize,
    /// The places of rewrites that the tests depend on, and cannot tell from the old lines. They count as no parts.
    pub restated: Vec<String>,
    /// No check runs any code.
    pub are_only_read: bool,
}

pub(crate) fn conclude(shown: Shown, parts: &Parts, findings: &[ProofFinding]) -> (ProofVerdict, String) {
    // A change to prose needs no working check. Any other finding may be how a check was turned green.
    let is_about_checks =
        |finding: &ProofFinding| matches!(finding.code, ProofCode::CannotFail | ProofCode::NoTestsRan);
    let supported = if findings.is_empty() { ProofVerdict::Proven } else { ProofVerdict::Partial };
    let (verdict, lead) = match shown {
        Shown::NoSource | Shown::OnlyTests
            if findings.iter().all(|it| shown == Shown::NoSource && is_about_checks(it)) =>
        {
            (ProofVerdict::NotNeeded, "No source changed, so there is nothing to prove.")
        }
        Shown::NoSource | Shown::OnlyTests => {
            (ProofVerdict::Unproven, "No source changed, but the checks may pass for another reason.")
        }
        Shown::NoChecks => (ProofVerdict::Unproven, "No check covers this change."),
        Shown::ChecksFail => (ProofVerdict::Unproven, "The checks do not pass."),
        Shown::Nothing => (ProofVerdict::Unproven, "The checks do not tell the old code from the new."),
        Shown::CouldNotTell => (ProofVerdict::Unproven, COULD_NOT_TELL),
        Shown::FailsWithout => (supported, "Fails without this change and passes with it."),
        Shown::BehaviourKept => (supported, "The old tests pass on the new code."),
        Shown::BehaviourChanged => (ProofVerdict::Unproven, "The old tests do not pass on the new code."),
    };
    let mut sentences = vec![lead.to_owned()];
    let untested: Vec<&ProofFinding> = findings.iter().filter(|it| it.code == ProofCode::UnnoticedLines).collect();
    if parts.are_only_read && shown == Shown::FailsWithout {
        sentences.push("The checks only read the files, and run no code.".to_owned());
    } else if parts.total > 0 && parts.tested == parts.total {
        sentences.push(match parts.total {
            1 => "The changed part is tested.".to_owned(),
            total => format!("All {total} changed parts are tested."),
        });
    }
    if !parts.restated.is_empty() {
        sentences.push(format!("Rewritten, with the same results in the tests: {}.", some_of(&parts.restated)));
    }
    let others = findings.len() - untested.len();
    if others > 0 && verdict == ProofVerdict::Partial {
        sentences
            .push(format!("{} a look.", counted(others, "finding") + if others == 1 { " needs" } else { " need" }));
    }
    if !untested.is_empty() {
        let place = |it: &&ProofFinding| format!("{}:{}", it.path.as_deref().unwrap_or_default(), it.line.unwrap_or(1));
        let places: Vec<String> = untested.iter().take(MAX_NAMED).map(place).collect();
        let (verb, more) = (if untested.len() == 1 { "is" } else { "are" }, untested.len() - places.len());
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        let subject = match parts.total {
            1 => "The changed part".to_owned(),
            total => format!("{} of {total} changed parts", untested.len()),
        };
        sentences.push(format!("{subject} {verb} not tested: {}{more}", places.join(", ")));
    }
    (verdict, sentences.join(" "))
}

/// For a change on which no experiment was finished. `why` is the end of a sentence.
pub fn untried(why: &str) -> Proof {
    let findings = vec![finding(ProofCode::NotTried, format!("The change could not be tried: {why}."))];
    Proof { verdict: ProofVerdict::Unproven, summary: COULD_NOT_TELL.into(), findings, ..Proof::default() }
}

/// For changed `paths` that proof was not shown, and so must not vouch for. `why` is a sentence.
pub fn with_untried(mut proof: Proof, paths: &[String], why: &str) -> Proof {
    if paths.is_empty() {
        return proof;
    }
    let text = format!("This has changed too, and could not be tried: {}. {why}", some_of(paths));
    proof.findings.push(finding(ProofCode::NotTried, text));
    match proof.verdict {
        ProofVerdict::Proven => {
            let summary = format!("{} Some changed files could not be tried.", proof.summary);
            Proof { verdict: ProofVerdict::Partial, summary, ..proof }
        }
        ProofVerdict::NotNeeded => Proof { verdict: ProofVerdict::Unproven, summary: COULD_NOT_TELL.into(), ..proof },
        ProofVerdict::Partial | ProofVerdict::Unproven => proof,
    }
}
