//! Which files the agent has made. This is asked at every write under some plans, so no content is read for it.

use std::ops::RangeInclusive;

use signoff_protocol::Change;

use super::name;
use super::report::own_sources;
use super::store::Store;
use super::tracker::Tracker;

impl Tracker {
    /// Those of [`Self::changes`] that were not there before `turns`.
    pub fn created_files(&self, turns: RangeInclusive<u64>) -> crate::Result<Vec<String>> {
        let setting = self.witness().setting;
        let chains = Store::open(&setting.folder())
            .and_then(|store| store.map(|store| store.chains_of_turns(&setting.session, turns)).transpose());
        let own = own_sources(&chains.map_err(|fault| setting.error(fault))?.unwrap_or_default());
        Ok(own
            .iter()
            .filter(|(_, chain)| chain.change() == Change::Created)
            .map(|(path, _)| name::text(path))
            .collect())
    }
}
