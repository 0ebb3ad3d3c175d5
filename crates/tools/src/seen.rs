//! What the model knows each file to hold, so that it never overwrites what the user has changed since.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use signoff_protocol::Place;
use signoff_workspace::Fingerprint;

/// More than one task writes.
const MAX_WRITTEN: usize = 64;

#[derive(Default)]
pub struct Seen {
    files: Arc<Mutex<Files>>,
    is_helpers: bool,
}

#[derive(Default)]
struct Files {
    all: HashMap<PathBuf, Fingerprint>,
    unlogged: BTreeMap<String, String>,
    /// Latest first.
    written: VecDeque<Place>,
}

impl Seen {
    /// The main agent does not see what a helper reads. It may go by a helper's report of a file that it has never
    /// read, so a change after that counts. But a helper's reading never brings what the main agent knows up to date.
    pub fn for_helper(&self) -> Self {
        Self { files: self.files.clone(), is_helpers: true }
    }

    pub fn note(&self, place: &Place, fingerprint: Fingerprint) {
        let mut files = self.files();
        if self.is_helpers && files.all.contains_key(&place.real) {
            return;
        }
        if files.all.insert(place.real.clone(), fingerprint) != Some(fingerprint) {
            files.unlogged.insert(place.real.to_string_lossy().into_owned(), fingerprint.to_hex());
        }
    }

    pub(crate) fn note_written(&self, place: &Place) {
        let written = &mut self.files().written;
        written.retain(|earlier| earlier.real != place.real);
        written.push_front(place.clone());
        written.truncate(MAX_WRITTEN);
    }

    /// The files that the model wrote last, latest first.
    pub(crate) fn written(&self) -> Vec<Place> {
        self.files().written.iter().cloned().collect()
    }

    pub fn last(&self, place: &Place) -> Option<Fingerprint> {
        self.files().all.get(&place.real).copied()
    }

    /// What has been noted since the last call, as the log holds it.
    pub fn take_unlogged(&self) -> BTreeMap<String, String> {
        std::mem::take(&mut self.files().unlogged)
    }

    pub fn restore(&self, logged: &BTreeMap<String, String>) {
        let known = logged.iter().filter_map(|(path, hex)| Some((path.into(), Fingerprint::from_hex(hex)?)));
        self.files().all.extend(known);
    }

    fn files(&self) -> MutexGuard<'_, Files> {
        self.files.lock()
    }
}
