//! What was sent before, for Up and Down.

#[derive(Default)]
pub struct History {
    /// Oldest first, each once.
    entries: Vec<String>,
    /// The entry being shown, and the draft that it replaced.
    browsing: Option<(usize, String)>,
}

impl History {
    /// Puts the prompts of earlier sessions before those of this one.
    pub fn load(&mut self, earlier: Vec<String>) {
        let recent = std::mem::take(&mut self.entries);
        earlier.iter().chain(&recent).for_each(|entry| self.add(entry));
    }

    pub fn add(&mut self, entry: &str) {
        self.browsing = None;
        self.entries.retain(|old| old != entry);
        self.entries.push(entry.to_owned());
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &String> {
        self.entries.iter().rev()
    }

    pub fn older(&mut self, draft: &str) -> Option<String> {
        let index = self.browsing.as_ref().map_or(self.entries.len(), |(index, _)| *index).checked_sub(1)?;
        self.browsing.get_or_insert_with(|| (index, draft.to_owned())).0 = index;
        self.entries.get(index).cloned()
    }

    pub fn newer(&mut self) -> Option<String> {
        let (index, _) = self.browsing.as_mut()?;
        *index += 1;
        self.entries.get(*index).cloned().or_else(|| self.browsing.take().map(|(_, draft)| draft))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn browsing_ends_at_the_draft() {
        let mut history = super::History::default();
        history.add("b");
        history.load(vec!["b".into(), "a".into()]);
        let seen = [history.older("draft"), history.older("b"), history.older("a"), history.newer(), history.newer()];
        assert_eq!(seen.map(Option::unwrap_or_default), ["b", "a", "", "b", "draft"]);
    }
}
