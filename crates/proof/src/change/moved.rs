//! Code that is the same as before, in another place or under another name.

use std::collections::HashSet;

use super::{Change, File, Hunk};
use crate::syntax::{Function, Text};
use crate::text::words;

impl Change {
    /// Whether the hunk only removes lines, which a function that is called there has gained, or which one that is newly
    /// called there holds.
    pub(super) fn is_handed_down(&self, file: &File, hunk: &Hunk) -> bool {
        let Some(caller) = file.function_of(hunk).filter(|_| hunk.new.is_empty()) else { return false };
        let calling = file.new.code(caller.lines.clone());
        let removed = hunk.old.iter().map(|line| file.old.lines[*line].code.trim());
        let removed: Vec<&str> = removed.filter(|line| words(line).count() > 1).collect();
        let called_before =
            file.old.function_named(&caller.full_name).map(|it| file.old.code(it.lines.clone())).unwrap_or_default();
        let is_called_in = |code: &str, function: &Function| code.contains(&format!("{} ( ", function.name));
        let is_called = |function: &&Function| function.name != caller.name && is_called_in(&calling, function);
        self.sources().any(|File { old, new, .. }| {
            new.functions.iter().filter(is_called).any(|called| {
                let before = old.function_named(&called.full_name).filter(|_| is_called_in(&called_before, called));
                let before = before.map(|it| lines_of(old, it)).unwrap_or_default();
                holds_all(&(&lines_of(new, called) - &before), &removed)
            })
        })
    }

    /// Whether `function` is new only by its full name, since the type or function around it was renamed.
    pub(super) fn is_in_renamed_holder(&self, file: &File, function: &Function) -> bool {
        let Some((holder, _)) = function.full_name.rsplit_once('.') else { return false };
        let holds = |text: &Text, holder: &str| {
            text.functions.iter().any(|it| it.full_name.strip_prefix(holder).is_some_and(|rest| rest.starts_with('.')))
        };
        let code = file.new.code(function.lines.clone());
        let is_same = |old: &Text, was: &Function| {
            let (before, after): (Vec<&str>, Vec<&str>) =
                (words(&was.full_name).collect(), words(&function.full_name).collect());
            let renamed =
                |token: &str| before.iter().position(|it| *it == token).map_or(token, |at| after[at]).to_owned();
            // A constructor may bear the name of its class.
            let keeps_its_name = was.name == function.name || before.iter().filter(|it| **it == was.name).count() > 1;
            keeps_its_name
                && before.len() == after.len()
                && old.code(was.lines.clone()).split(' ').map(renamed).eq(code.split(' '))
        };
        !holds(&file.old, holder)
            && self.sources().any(|File { old, new, .. }| {
                let is_gone = |was: &&Function| was.full_name.rsplit_once('.').is_some_and(|(it, _)| !holds(new, it));
                old.functions.iter().filter(is_gone).any(|was| is_same(old, was))
            })
    }
}

impl File {
    /// Whether one hunk only removes the lines that the other only adds, in the same function.
    pub(super) fn is_move(&self, first: &Hunk, second: &Hunk) -> bool {
        let code = |text: &Text, lines: &[usize]| lines.iter().map(|it| text.code(*it..it + 1)).collect::<String>();
        let goes_to = |from: &Hunk, to: &Hunk| {
            from.new.is_empty() && to.old.is_empty() && code(&self.old, &from.old) == code(&self.new, &to.new)
        };
        let [here, there] = [first, second].map(|hunk| self.function_of(hunk).map(|it| &it.lines));
        here.is_some() && here == there && (goes_to(first, second) || goes_to(second, first))
    }
}

fn lines_of<'a>(text: &'a Text, function: &Function) -> HashSet<&'a str> {
    text.lines[function.lines.clone()].iter().map(|line| line.code.trim()).collect()
}

/// An assignment may get another value on the way and a condition be turned round, as long as most lines stay as they were.
fn holds_all(gained: &HashSet<&str>, removed: &[&str]) -> bool {
    let (kept, changed): (Vec<&str>, Vec<&str>) = removed.iter().partition(|line| gained.contains(**line));
    let is_set_again = |line: &&str| {
        line.split_once(" = ")
            .is_some_and(|(target, _)| gained.iter().any(|it| it.starts_with(&format!("{target} = "))))
    };
    let is_negated = |line: &&str| gained.iter().any(|it| it.replacen("! ", "", 1).replacen("not ", "", 1) == **line);
    kept.len() > changed.len() && changed.iter().all(|line| is_set_again(line) || is_negated(line))
}
