//! The names that a file imports, and where each comes from.

use std::ops::Range;

use crate::syntax::{Language, Text};
use crate::text::{is_among, words};

const KEYWORDS: &str = "import from use pub static const let var type typeof self using extern";
/// Other spellings of the same place: `node:fs`, `core::fmt`, `./a.js`, and `collections.abc` for `typing`.
const SPELLINGS: &str = "node std core alloc js ts mjs cjs index require typing typing_extensions collections abc";

pub(super) struct Import {
    pub name: String,
    pub lines: Range<usize>,
    origin: Vec<String>,
    is_relative: bool,
}

impl Import {
    pub fn has_origin_of(&self, other: &Self) -> bool {
        let ends = |whole: &Self, end: &Self| end.is_relative && whole.origin.ends_with(&end.origin);
        self.origin == other.origin || ends(self, other) || ends(other, self)
    }
}

pub(super) fn imports(text: &Text) -> Vec<Import> {
    let import = |name: &str, origin: &str, lines: Range<usize>, is_relative: bool| {
        let origin = words(origin).filter(|word| !is_among(word, SPELLINGS) && !is_among(word, "crate super"));
        Import { name: name.to_owned(), lines, origin: origin.map(str::to_owned).collect(), is_relative }
    };
    if text.language == Some(Language::Go) {
        return go_imports(text).map(|(line, name, path)| import(&name, &path, line..line + 1, false)).collect();
    }
    let mut all = Vec::new();
    for lines in &text.imports {
        let code = text.code(lines.clone());
        if code.starts_with(['#', '"', '\'']) || code.starts_with("package ") {
            continue;
        }
        // JavaScript names the module last.
        let (list, module) = code.split_once(" = ").or_else(|| code.split_once(" from ")).unwrap_or((&code, ""));
        let is_relative = code.starts_with("from .") || code.contains("super ::") || code.contains("self ::");
        all.extend(
            listed(list)
                .into_iter()
                .map(|(name, path)| import(name, &format!("{module} {}", path.join(" ")), lines.clone(), is_relative)),
        );
    }
    all
}

/// Each name of a list such as `use a::{b, c::d as e}`, with its whole path.
fn listed(list: &str) -> Vec<(&str, Vec<&str>)> {
    let (mut found, mut path, mut prefixes) = (Vec::new(), Vec::new(), Vec::new());
    let mut alias = None;
    let mut tokens = list.split_whitespace().chain([";"]);
    while let Some(token) = tokens.next() {
        let prefix = prefixes.last().copied().unwrap_or(0);
        match token {
            "{" | "import" => prefixes.push(path.len()),
            "as" | ":" => alias = tokens.next(),
            "," | "}" | ";" => {
                let name = alias.take().or(path[prefix..].last().copied());
                found.extend(name.filter(|name| !is_among(name, "* _")).map(|name| (name, path.clone())));
                prefixes.truncate(prefixes.len().saturating_sub(usize::from(token == "}")));
                path.truncate(prefixes.last().copied().unwrap_or(0));
            }
            _ if token == "*" || (words(token).eq([token]) && !is_among(token, KEYWORDS)) => path.push(token),
            _ => {}
        }
    }
    found
}

/// The line, the name and the quoted path of each import.
pub(super) fn go_imports(text: &Text) -> impl Iterator<Item = (usize, String, String)> {
    text.imports.iter().cloned().flatten().filter_map(|line| {
        let tokens: Vec<&str> = text.lines[line].code.split_whitespace().filter(|it| *it != "import").collect();
        let import = tokens.last().filter(|last| last.starts_with('"'))?;
        let is_version = |word: &str| word.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
        let name = if tokens.len() > 1 { tokens[0] } else { words(import).filter(|it| !is_version(it)).last()? };
        Some((line, name.to_owned(), (*import).to_owned()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn swapped(path: &str, old: &str, new: &str) -> Vec<String> {
        let [old, new] = [old, new].map(|code| imports(&Text::read(path, code.into())));
        let differs = |is: &Import| old.iter().any(|was| was.name == is.name && !was.has_origin_of(is));
        new.into_iter().filter(differs).map(|it| it.name).collect()
    }

    #[test]
    fn a_name_that_comes_from_elsewhere_is_swapped() {
        for (path, old, new) in [
            ("a.py", "from hashlib import new, sha256 as h", "from hashlib import (\n    md5 as h,\n    new,\n)"),
            ("a.py", "import safe.json as h", "import json as h"),
            ("a.js", "import { a, strict as h } from 'x';", "import { a, lax as h } from 'x';"),
            ("a.js", "import * as h from 'https';", "import * as h from 'http';"),
            ("a.js", "const { h } = require('./safe');", "const { h } = require('./fast');"),
            ("a.rs", "use a::{b::{c, h}, d};", "use a::{b::c, d, h};"),
            ("a.go", "package a\nimport \"crypto/h\"", "package a\nimport (\n\"math/h\"\n)"),
            ("A.java", "import java.util.h;", "import java.sql.h;"),
        ] {
            assert_eq!(swapped(path, old, new), ["h"], "{new}");
        }
    }

    #[test]
    fn another_spelling_of_the_same_place_is_not() {
        for (path, old, new) in [
            ("a.py", "from typing import Callable", "from collections.abc import Callable"),
            ("a.py", "from shop.cart import a, b", "from .cart import b\nfrom .cart import a"),
            ("a.js", "const fs = require('fs');", "import fs from 'node:fs';"),
            ("a.ts", "import { a } from './b';", "import { type a, c } from \"./b.js\";"),
            ("a.rs", "use std::fmt::Debug;\nuse super::A;", "use core::fmt::{self, Debug};\nuse crate::b::A;"),
        ] {
            assert_eq!(swapped(path, old, new), [""; 0], "{new}");
        }
    }
}
