//! The values that the change has the source look for.

use std::collections::HashSet;

use super::{Change, File};
use crate::syntax::Sought;

impl Change {
    /// Each with those of its values that the change wrote.
    pub fn newly_sought(&self) -> impl Iterator<Item = (&File, &Sought, Vec<&str>)> {
        self.sources().flat_map(|file| {
            let added: HashSet<usize> = file.added_source_lines().collect();
            file.new.sought.iter().filter(|it| !file.new.is_test(it.line)).filter_map(move |sought| {
                let new = sought.values.iter().filter(|it| added.contains(&it.line));
                Some((file, sought, new.map(|it| &*it.value).collect::<Vec<_>>())).filter(|it| !it.2.is_empty())
            })
        })
    }
}

impl File {
    /// Whether the old function compared the same thing with such a value, and so has only been taught one more.
    pub fn has_sought(&self, sought: &Sought, is_such: impl Fn(&str) -> bool) -> bool {
        let before = self.new.function_at(sought.line).and_then(|it| self.old.function_named(&it.full_name));
        let earlier = self.old.sought.iter().filter(|old| before.is_some_and(|it| it.lines.contains(&old.line)));
        let mut values = earlier.filter(|old| old.subject == sought.subject).flat_map(|old| &old.values);
        // A search has no subject by which to tell that.
        !sought.subject.is_empty() && values.any(|it| is_such(&it.value))
    }
}
