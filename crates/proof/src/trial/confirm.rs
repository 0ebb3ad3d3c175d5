//! Telling a failure that comes from a variant from one that comes by chance.

use super::evidence::failed_tests;
use super::{Bench, Outcome, Ran, Step, Stop, Tests};
use crate::change::Variant;
use crate::text::quoted;

impl Bench<'_> {
    /// A check's first failure counts once it has come twice, and the unchanged draft has passed after it.
    /// That rules out a flaky test, and one that fails because of what an earlier run left.
    ///
    /// The first failure is always that of the whole check, since a narrow form may run a test that it leaves out.
    pub(super) async fn confirm(
        &mut self,
        index: usize,
        variant: &Variant,
        first: &Ran,
        tests: Tests,
    ) -> Result<(), Stop> {
        let Step { check, is_narrow, is_trusted, .. } = self.steps[index];
        let narrow = self.steps.iter().position(|step| step.check == check && step.is_narrow && !step.is_dropped);
        // Where the changed tests passed and another one failed, that is a surprise each time.
        if is_trusted && (is_narrow || narrow.is_none()) {
            return Ok(());
        }
        // A slow build looks like a hang, so the usual time is measured again first.
        let has_passed_since = first.exit_code.is_none() && self.control(index).await?;
        let is_of_the_change = tests == Tests::Changed;
        if let Some(narrow) = narrow.filter(|narrow| is_of_the_change && !self.steps[*narrow].is_trusted) {
            let again = match self.fails_alike_on_the_next(narrow, variant, first).await? {
                true => Outcome::Fails,
                false => self.repeat(narrow, variant).await?,
            };
            // The control also drops a narrow form that cannot pass.
            if again != Outcome::Passes && self.control(narrow).await? && again == Outcome::Fails {
                self.steps[narrow].is_trusted = true;
                return Ok(());
            }
        }
        let has_one_form = narrow.is_none() && is_of_the_change;
        let fails_again = (has_one_form && self.fails_alike_on_the_next(index, variant, first).await?)
            || self.run(index, variant, self.hang_limit(index)).await?.exit_code != Some(0);
        if !fails_again {
            let command = quoted(&self.steps[index].written);
            return Err(Stop::Unable(format!("{command} failed and then passed on the same code, so it is flaky")));
        }
        if !(is_trusted || has_passed_since || self.control(index).await?) {
            return Err(self.unsteady(index));
        }
        self.steps[index].is_trusted = true;
        Ok(())
    }

    /// Makes the next experiment early. If a test fails in both, it has failed twice, and no run is spent on that.
    async fn fails_alike_on_the_next(&mut self, index: usize, variant: &Variant, first: &Ran) -> Result<bool, Stop> {
        let failed = failed_tests(&first.output);
        let is_untried =
            |next: &&Variant| self.key(index, next) != self.key(index, variant) && self.recall(index, next).is_none();
        let Some(next) = self.upcoming.iter().find(is_untried).filter(|_| !failed.is_empty()).cloned() else {
            return Ok(false);
        };
        let ran = self.run(index, &next, self.hang_limit(index)).await?;
        let is_alike = ran.outcome(&next) == Outcome::Fails && !failed.is_disjoint(&failed_tests(&ran.output));
        self.remember(index, &next, ran);
        Ok(is_alike)
    }

    async fn repeat(&mut self, index: usize, variant: &Variant) -> Result<Outcome, Stop> {
        let ran = self.run(index, variant, self.hang_limit(index)).await?;
        let outcome = ran.outcome(variant);
        self.remember(index, variant, ran);
        Ok(outcome)
    }
}
