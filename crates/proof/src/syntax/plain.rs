//! Reading a file that no parser knows, by its lines alone.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Text;
use crate::text::{extension, file_name, is_among};

/// What starts a comment, and the files in which it does.
const COMMENTS: [(&str, &str); 5] = [
    ("#", "py sh bash zsh rb pl pm r R ex exs jl nim cr tcl ps1 awk yaml yml toml cfg conf ini tf mk cmake php"),
    ("//", "c h cc cpp js ts rs go java cs kt kts swift scala dart php zig groovy m mm fs proto scss less sol v d"),
    ("--", "sql lua hs elm adb ads"),
    (";", "clj cljs el lisp scm rkt ini asm"),
    ("%", "erl hrl tex"),
];
/// In these, indentation is meaning.
const INDENTED: &str = "py yaml yml hs elm nim fs mk coffee pug sass";

pub(super) fn read(text: &mut Text, path: &str) {
    let is_script = text.bytes.starts_with(b"#!");
    let kind = if is_script && !file_name(path).contains('.') { "sh" } else { extension(path) };
    let marks: Vec<&str> = COMMENTS.iter().filter(|(_, kinds)| is_among(kind, kinds)).map(|(mark, _)| *mark).collect();
    let has_blocks = marks.contains(&"//") || kind == "css";
    let (mut shape, mut in_block) = (DefaultHasher::new(), false);
    for line in &mut text.lines {
        let written = String::from_utf8_lossy(&text.bytes[line.bytes.clone()]);
        let trimmed = written.trim();
        in_block |= has_blocks && trimmed.starts_with("/*");
        let has_code_after_block = trimmed.split_once("*/").is_some_and(|(_, rest)| !rest.is_empty());
        let is_comment = (in_block && !has_code_after_block) || marks.iter().any(|mark| trimmed.starts_with(mark));
        in_block &= !trimmed.contains("*/");
        if !is_comment && !trimmed.is_empty() {
            line.code = format!("{} ", if is_among(kind, INDENTED) { written.trim_end() } else { trimmed });
            line.code.hash(&mut shape);
        }
    }
    text.shape = shape.finish();
}
