//! The experiments on the change as a whole: the old source, the old tests, and what a result is worth.

use signoff_protocol::ProofCode;

use super::Trial;
use crate::change::{File, Strength, Variant};
use crate::finding::{finding, finding_at};
use crate::known::special::Fence;
use crate::known::{self, expectations};
use crate::summary::Shown;
use crate::syntax::Language;
use crate::trial::{Outcome, Stop};

impl Trial<'_> {
    pub(super) async fn run(&mut self) {
        if matches!(self.record.shown, Shown::NoSource | Shown::OnlyTests) {
            return self.old_tests().await;
        }
        let first = if self.study.work.refactor { self.refactor().await } else { self.fix().await };
        if let Err(stop) = first {
            self.record.shown = Shown::CouldNotTell;
            self.record.findings.retain(|finding| finding.code != ProofCode::UnnoticedLines);
            self.record.not_tried("The change", &stop);
        }
    }

    /// Shows that the checks pass in the draft, and that they go by what the code does.
    async fn open(&mut self) -> Result<(), Stop> {
        self.bench.open().await?;
        let Some(path) = &self.study.read_as_text else { return Ok(()) };
        match self.bench.judge_whole(&self.study.change.with_both_texts(&Variant::default())).await? {
            Outcome::Passes => self.keeps_both_texts = true,
            // A linter objects to the comments, and its failures are no evidence anyway.
            Outcome::Broken => {}
            Outcome::Fails => {
                let why = format!("the checks fail when only comments are added, so they read {path} as text");
                return Err(Stop::Unable(why));
            }
        }
        Ok(())
    }

    async fn fix(&mut self) -> Result<(), Stop> {
        let change = &self.study.change;
        self.announce("the tests on the old source".into());
        self.open().await?;
        // A new file takes the tests inside it along when it goes, and what Java compiled from it may stay in its place.
        let misleads = |file: &File| !file.new.tests.is_empty() || file.new.language == Some(Language::Java);
        let may_pass_anyway = change.sources().any(|file| !file.existed && misleads(file));
        self.look_ahead(0);
        match self.judge(change.old_source()).await? {
            Outcome::Fails => {
                self.record.shown = Shown::FailsWithout;
                self.bench.deadline = Some(self.deadline);
            }
            Outcome::Passes if !may_pass_anyway => self.passes_without().await?,
            // The parts decide, so the first of them is still the first experiment.
            Outcome::Passes | Outcome::Broken => {}
        }
        if self.record.shown != Shown::Nothing {
            let strongest = self.parts().await;
            self.decide_by_parts(strongest);
        }
        self.bench.deadline = Some(self.deadline);
        self.old_tests().await;
        let is_code = change.sources().any(|file| file.new.language.is_some());
        if self.record.parts.are_only_read && self.record.shown == Shown::FailsWithout && is_code {
            self.record.not_tried("What the new code does", &Stop::Unable("no check runs it".into()));
        }
        // These come last and only then, as they cost runs and can do no more than deny `proven`.
        if self.record.shown == Shown::FailsWithout && self.record.findings.is_empty() {
            self.fences().await;
        }
        Ok(())
    }

    async fn fences(&mut self) {
        let fences = &self.study.fences;
        self.total += fences.len();
        for Fence { dropped, finding } in fences {
            let (path, line) = (finding.path.as_deref().unwrap_or_default(), finding.line.unwrap_or(1));
            self.announce(format!("without the condition at {path}:{line}"));
            match self.judge(dropped.clone()).await {
                Ok(Outcome::Passes) => {
                    self.record.parts.total += usize::from(finding.code == ProofCode::UnnoticedLines);
                    return self.record.findings.push(finding.clone());
                }
                Ok(Outcome::Fails | Outcome::Broken) => {}
                Err(stop) => return self.record.not_tried("A new condition", &stop),
            }
        }
    }

    fn decide_by_parts(&mut self, strongest: Option<Strength>) {
        let is_only_restated = strongest.is_none() && !self.record.parts.restated.is_empty();
        let has_unnoticed = self.record.has(ProofCode::UnnoticedLines) || is_only_restated;
        match strongest {
            _ if self.record.shown == Shown::FailsWithout => {}
            Some(Strength::Needed) => self.record.shown = Shown::FailsWithout,
            _ if has_unnoticed => {
                self.record.shown = Shown::Nothing;
                let text = "The tests need the new names, but none was seen to need what the new code does.";
                self.record.findings.push(finding(ProofCode::PassesWithoutChange, text));
            }
            Some(Strength::Reached) => self.record.shown = Shown::FailsWithout,
            None if self.record.has(ProofCode::NotTried) => {}
            None => {
                let why = "the tests do not build or load on it, and no new code could be emptied";
                self.record.not_tried("The old source", &Stop::Unable(why.into()));
            }
        }
    }

    async fn passes_without(&mut self) -> Result<(), Stop> {
        let change = &self.study.change;
        let is_excused = self.record.has(ProofCode::CannotFail) || self.record.has(ProofCode::NoTestsRan);
        if !is_excused {
            self.require_sight().await?;
        }
        self.record.shown = Shown::Nothing;
        let skipped = expectations::added_tests_may_be_skipped(change);
        if !is_excused && (skipped.is_some() || self.changed_tests_do_not_run().await?) {
            let text = "The tests that were added or changed are skipped, or the checks do not run them.";
            let at = skipped.or_else(|| change.first_changed_test());
            self.record
                .findings
                .extend(at.map(|(path, line)| finding_at(ProofCode::NoTestsRan, text, path, Some(line))));
        }
        let text = match self.keeps_both_texts {
            true => {
                "The checks pass on the old source with the new lines in a comment, so no test that runs it needs this change."
            }
            false => "The checks pass on the old source too, so no test needs this change.",
        };
        self.record.findings.push(match (self.study.parts.first(), change.sources().next()) {
            (Some(part), _) => finding_at(ProofCode::PassesWithoutChange, text, &part.path, Some(part.lines.start)),
            (None, Some(file)) => finding_at(ProofCode::PassesWithoutChange, text, &file.path, None),
            (None, None) => finding(ProofCode::PassesWithoutChange, text),
        });
        Ok(())
    }

    async fn changed_tests_do_not_run(&mut self) -> Result<bool, Stop> {
        let old_source = self.as_tried(self.study.change.old_source());
        Ok(self.bench.output_of_changed_tests(&old_source).await?.is_some_and(|output| known::ran_no_tests(&output)))
    }

    /// In a copy, the checks may still read the real tree, and then a pass means nothing.
    async fn require_sight(&mut self) -> Result<(), Stop> {
        match !self.draft.is_at_own_path() && self.is_never_loaded().await? {
            true => Err(Stop::Unable(
                "the checks pass even with the changed files ruined. Either no test loads them, or the checks read \
                 the real tree and not its copy, as an editable install does"
                    .into(),
            )),
            false => Ok(()),
        }
    }

    async fn is_never_loaded(&mut self) -> Result<bool, Stop> {
        let wrecked = self.study.change.wrecked();
        Ok(!wrecked.files.is_empty() && self.bench.judge_whole(&wrecked).await? == Outcome::Passes)
    }

    async fn refactor(&mut self) -> Result<(), Stop> {
        self.open().await?;
        let old_tests = self.study.change.old_tests();
        let mut keeps_names = true;
        if !old_tests.files.is_empty() {
            self.announce("the old tests on the new source".into());
            let outcome = self.bench.judge_whole(&old_tests).await?;
            keeps_names = outcome != Outcome::Broken;
            let is_kept = match outcome {
                Outcome::Passes => true,
                // After a rename the old tests cannot run, and their text is all that there is to go by.
                Outcome::Broken => expectations::keeps_all_values(&self.study.change),
                Outcome::Fails => false,
            };
            if !is_kept {
                self.record.shown = Shown::BehaviourChanged;
                self.add_replaced();
                return Ok(());
            }
            self.bench.deadline = Some(self.deadline);
        }
        if keeps_names {
            self.new_tests_on_old_source().await?;
        }
        let is_noticed = self.parts().await.is_some();
        let is_excused = self.record.has(ProofCode::CannotFail) || self.record.has(ProofCode::NoTestsRan);
        if !is_noticed && !is_excused && self.record.has(ProofCode::UnnoticedLines) {
            self.require_sight().await?;
        }
        if !is_noticed && self.record.findings.is_empty() && self.is_never_loaded().await? {
            self.record.shown = Shown::Nothing;
            let text = "The checks pass even with the changed files ruined, so no test loads them.";
            self.record.findings.push(finding(ProofCode::PassesWithoutChange, text));
            return Ok(());
        }
        self.record.shown = match (is_noticed, self.record.has(ProofCode::UnnoticedLines)) {
            (false, true) => Shown::Nothing,
            (false, _) if is_excused => Shown::Nothing,
            (false, _) if self.record.has(ProofCode::NotTried) => Shown::CouldNotTell,
            _ => Shown::BehaviourKept,
        };
        Ok(())
    }

    /// If behaviour stays as it was, then what the new tests expect held before too.
    async fn new_tests_on_old_source(&mut self) -> Result<(), Stop> {
        let change = &self.study.change;
        let Some((path, line)) = change.first_changed_test() else { return Ok(()) };
        self.total += 1;
        self.announce("the tests on the old source".into());
        if self.judge(change.old_source()).await? == Outcome::Fails {
            let text = "The changed tests fail on the old source, so behaviour did not stay as it was.";
            self.record.findings.push(finding_at(ProofCode::ExpectationChanged, text, path, Some(line)));
        }
        Ok(())
    }

    async fn old_tests(&mut self) {
        let variant = self.study.change.old_tests();
        if variant.files.is_empty() {
            return;
        }
        self.announce("the old tests on the new source".into());
        match self.bench.judge_whole(&variant).await {
            Ok(Outcome::Fails) => self.add_replaced(),
            // Where a name has changed, the old tests cannot run, and their text is all that there is to go by.
            Ok(Outcome::Passes | Outcome::Broken) => {}
            Err(stop) => self.record.not_tried("The old tests", &stop),
        }
    }

    fn add_replaced(&mut self) {
        let change = &self.study.change;
        let mut replaced = expectations::replaced(change, &self.bench.output_on(&change.old_tests()));
        if replaced.is_empty() && self.study.weakened.is_empty() {
            replaced.push(expectations::overruled(change));
        }
        replaced.retain(|finding| self.study.weakened.iter().all(|known| known.path != finding.path));
        self.record.findings.extend(replaced);
    }
}
