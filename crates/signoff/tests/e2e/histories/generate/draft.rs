//! Makes up the work of a draft, and what the user saves before it is applied.

use super::Generator;
use crate::histories::history::Save;
use crate::histories::tree::{Tree, set};

pub struct DraftHistory {
    pub scripts: Vec<String>,
    /// The tree as the scripts leave it.
    pub drafted: Tree,
    /// Signoff is killed while it waits for the model after this many scripts, and then resumed.
    pub killed_after: Option<usize>,
    pub saves: Vec<Save>,
    /// The tree as the saves leave it.
    pub saved: Tree,
    /// The first `drafts apply` is killed this many microseconds after it has begun to write.
    pub apply_is_killed_after: Option<u64>,
}

impl Generator {
    pub fn draft_history(&mut self, tree: &Tree) -> DraftHistory {
        let (mut scripts, mut drafted, wanted) = (Vec::new(), tree.clone(), self.random.usize(1..=5));
        while scripts.len() < wanted {
            let Some(operation) = self.operation(&drafted) else { continue };
            self.favourites.extend(operation.writes.keys().cloned());
            operation.writes.into_iter().for_each(|(path, node)| set(&mut drafted, &path, node));
            scripts.push(operation.script);
        }
        let (mut saves, mut saved) = (Vec::new(), tree.clone());
        for _ in 0..self.random.u32(0..=3) {
            let Some(save) = self.save(&saved) else { continue };
            set(&mut saved, &save.path, save.node.clone());
            saves.push(save);
        }
        let killed_after = (self.random.u32(..100) < 30).then(|| self.random.usize(1..=wanted));
        let apply_is_killed_after = (self.random.u32(..100) < 40).then(|| self.random.u64(..150_000));
        DraftHistory { scripts, drafted, killed_after, saves, saved, apply_is_killed_after }
    }
}
