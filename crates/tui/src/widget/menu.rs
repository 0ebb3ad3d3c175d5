//! A list to choose from, narrowed by fuzzy search.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use signoff_protocol::Wording;

use super::Key;
use crate::text::style::{ACCENT, DIM, PLAIN};
use crate::text::{Line, columns};

pub struct Item<T> {
    pub label: String,
    pub detail: String,
    pub value: T,
}

impl<T> Item<T> {
    pub fn new(label: impl ToString, detail: impl ToString, value: T) -> Self {
        Self { label: label.to_string(), detail: detail.to_string(), value }
    }

    pub fn worded(wording: Wording, value: T) -> Self {
        Self::new(wording.label, wording.detail, value)
    }
}

pub struct Menu<T> {
    items: Vec<Item<T>>,
    /// Indices into `items`, best first.
    matches: Vec<usize>,
    selected: usize,
}

impl<T> Menu<T> {
    pub fn new(items: Vec<Item<T>>) -> Self {
        Self { matches: (0..items.len()).collect(), items, selected: 0 }
    }

    pub fn filter(&mut self, search: &str) {
        let pattern = Pattern::new(search, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let mut matcher = Matcher::new(Config::DEFAULT);
        let mut buffer = Vec::new();
        let mut rank = |(index, item): (usize, &Item<T>)| {
            let score = pattern.score(Utf32Str::new(&item.label, &mut buffer), &mut matcher)?;
            // A model is known by its name without its provider, and a file without its folder.
            let is_named = |name: &str| name.eq_ignore_ascii_case(search.trim());
            let ends_in_name = item.label.match_indices('/').any(|(at, _)| is_named(&item.label[at + 1..]));
            Some((!is_named(&item.label), !ends_in_name, Reverse(score), index))
        };
        let mut ranked: Vec<_> = self.items.iter().enumerate().filter_map(&mut rank).collect();
        ranked.sort_unstable();
        self.matches = ranked.into_iter().map(|(.., index)| index).collect();
        self.selected = 0;
    }

    pub fn selected(&self) -> Option<&Item<T>> {
        self.items.get(*self.matches.get(self.selected)?)
    }

    pub fn select(&mut self, position: usize) {
        self.selected = position.min(self.matches.len().saturating_sub(1));
    }

    /// Returns whether the key was one that moves the selection.
    pub fn press(&mut self, key: Key) -> bool {
        let count = self.matches.len().max(1);
        match key {
            Key::Up => self.selected = (self.selected + count - 1) % count,
            Key::Down => self.selected = (self.selected + 1) % count,
            _ => return false,
        }
        true
    }

    /// About `height` rows around the selection, which is marked if the menu is `active`.
    pub fn view(&self, active: bool, width: usize, height: usize) -> Vec<Line> {
        let items = || self.matches.iter().filter_map(|&index| self.items.get(index));
        let described = items().filter(|item| !item.detail.is_empty());
        let labels = described.map(|item| columns(&item.label)).max().unwrap_or(0).min(width * 3 / 5);
        let first = (self.selected + 1).saturating_sub(height);
        let mut lines = Vec::new();
        for (position, item) in items().enumerate().skip(first).take(height) {
            let (marker, style) =
                if active && position == self.selected { ("❯ ", ACCENT.bold()) } else { ("  ", PLAIN) };
            let mut line = Line::new(marker, style).clipped();
            if item.detail.is_empty() {
                line.push(&item.label, style);
            } else {
                let label = Line::new(&item.label, style).clipped().rows(labels).remove(0);
                line = line.then(label).padded(labels + 4).and(&item.detail, DIM);
            }
            lines.push(line);
        }
        if self.matches.len() > height {
            lines.push(Line::new(format!("  {} of {}", self.selected + 1, self.matches.len()), DIM));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::shown;

    #[test]
    fn an_exact_match_comes_first_and_the_selection_stays_in_view() {
        let mut menu = Menu::new(["/model", "/mode", "/memory", "/undo"].map(|name| Item::new(name, "", ())).into());
        menu.press(Key::Up);
        assert_eq!(shown(&menu.view(true, 40, 2), 40), "  /memory\n❯ /undo\n  4 of 4\n");
        menu.filter("/mode");
        assert_eq!(shown(&menu.view(true, 40, 2), 40), "❯ /mode\n  /model\n");
    }
}
