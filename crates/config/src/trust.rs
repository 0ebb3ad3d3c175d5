//! Folder trust. What a repository asks for is trusted item by item, as it then stands, so a change puts that item
//! back on hold and leaves the others in force.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use signoff_secrets::{Origins, Secrets};

use crate::entry::Item;
use crate::error::one_line;
use crate::{Dirs, Error, file};

/// Enough to cover any script, without reading all of a huge file at each start.
const MAX_SCRIPT_BYTES_HASHED: u64 = 16 << 20;

/// The folder that a workspace's own settings come from, and how far they are trusted.
#[derive(Debug, Clone, Default)]
pub struct Project {
    /// The workspace, or the main checkout if the workspace is one of Signoff's worktrees.
    pub folder: PathBuf,
    /// `--trust`.
    trusts_all: bool,
    granted: BTreeSet<String>,
    /// All that was asked for while loading, granted or not.
    asked: BTreeSet<String>,
    pub(crate) awaiting: Vec<String>,
}

/// Something that a repository may do only if it is trusted.
#[derive(Debug, Clone)]
pub(crate) struct Power {
    description: String,
    fingerprint: String,
}

impl Power {
    /// `content`: what else must not change without the user being asked again.
    pub fn new(description: String, content: &[u8]) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(blake3::hash(content).as_bytes()).update(description.as_bytes());
        Self { description, fingerprint: hasher.finalize().to_hex().to_string() }
    }

    pub fn of(item: &Item, folder: &Path) -> Self {
        let mut scripts = blake3::Hasher::new();
        for script in item.scripts(folder).iter().filter_map(|path| File::open(path).ok()) {
            // A script that cannot be read cannot be run either.
            let _ = scripts.update_reader(std::io::Read::take(script, MAX_SCRIPT_BYTES_HASHED));
        }
        let mut power = Self::new(item.describe(), scripts.finalize().as_bytes());
        if let Item::Variable(name, value) = item {
            let secrets =
                Secrets::new(Origins { variables: vec![(name.clone(), value.clone())], ..Origins::default() });
            power.description = secrets.masker().mask(&power.description).into_owned();
        }
        power
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    granted: BTreeSet<String>,
}

impl Project {
    pub(crate) fn open(dirs: &Dirs, folder: PathBuf, trusts_all: bool) -> Self {
        Self { granted: granted(dirs, &folder), folder, trusts_all, ..Self::default() }
    }

    pub(crate) fn trusts(&self, power: &Power) -> bool {
        self.trusts_all || self.granted.contains(&power.fingerprint)
    }

    /// Whether `power`, asked for by the file `source`, is trusted. If not, it is listed as waiting.
    pub(crate) fn admit(&mut self, power: Power, source: &Path) -> bool {
        let trusted = self.trusts(&power);
        if self.asked.insert(power.fingerprint) && !trusted {
            let source = source.strip_prefix(&self.folder).unwrap_or(source).display();
            self.awaiting.push(one_line(&format!("{source}: {}", power.description)));
        }
        trusted
    }

    /// Trusts what the user has just written through Signoff, and nothing else.
    pub(crate) fn grant(&self, dirs: &Dirs, items: &[Item]) -> Result<(), Error> {
        let mut all = granted(dirs, &self.folder);
        all.extend(items.iter().map(|item| Power::of(item, &self.folder).fingerprint));
        self.store(dirs, all)
    }

    pub(crate) fn grant_all_asked(&self, dirs: &Dirs) -> Result<(), Error> {
        self.store(dirs, self.asked.clone())
    }

    pub(crate) fn revoke_all(&self, dirs: &Dirs) -> Result<(), Error> {
        self.store(dirs, BTreeSet::new())
    }

    fn store(&self, dirs: &Dirs, granted: BTreeSet<String>) -> Result<(), Error> {
        let record = serde_json::json!(Record { version: 1, granted });
        file::replace(&record_path(dirs, &self.folder), &format!("{record:#}\n"))
    }
}

fn record_path(dirs: &Dirs, folder: &Path) -> PathBuf {
    dirs.workspace_state(folder).join("trust.json")
}

/// A record that cannot be read grants nothing.
fn granted(dirs: &Dirs, folder: &Path) -> BTreeSet<String> {
    let text = file::read(&record_path(dirs, folder)).ok().flatten().unwrap_or_default();
    serde_json::from_str(&text).map(|record: Record| record.granted).unwrap_or_default()
}
