//! The conditions that a branch needs, one by one, with the literals that each asks for.

use std::ops::Range;

use tree_sitter::Node;

use super::nodes::{children, conjuncts, lines_of, operator_of, source_of, walk};
use super::tokens::literal;
use super::{Language, Sought, Splice, Text};
use crate::text::is_among;

const BRANCHES: &str = "if_statement if_expression elif_clause ternary_expression conditional_expression match_pattern";
/// These bind names, and cannot stand behind an `or`.
const BINDINGS: &str = "let_condition let_chain";

pub(crate) struct Condition {
    pub lines: Range<usize>,
    /// Written in it, or under a name that it uses.
    pub values: Vec<String>,
    /// Its text without its literals, which the branches of one dispatch share.
    pub question: String,
    /// It asks whether something is above or below a value.
    pub is_bound: bool,
    /// It holds for only one number or letter, and that is not zero.
    pub is_pin: bool,
    /// As it is written.
    pub text: String,
    /// Makes it always hold.
    pub dropped: Splice,
}

impl Condition {
    /// None if the text has no parser. `text` must have been read with its conditions.
    pub fn all_in(text: &Text) -> Vec<Self> {
        let Some((language, tree)) = text.language.and_then(|it| Some((it, it.parse(&text.bytes)?))) else {
            return Vec::new();
        };
        let mut all = Vec::new();
        walk(tree.root_node(), |node, _| {
            let whole = node.child_by_field_name("condition").filter(|_| is_among(node.kind(), BRANCHES));
            let each = whole.into_iter().flat_map(conjuncts).filter(|it| !is_among(it.kind(), BINDINGS));
            all.extend(each.map(|it| Self::read(text, language, it)));
            true
        });
        all
    }

    fn read(text: &Text, language: Language, node: Node<'_>) -> Self {
        let bytes = node.byte_range();
        let is_inside = |it: &&Sought| bytes.start <= it.bytes.start && it.bytes.end <= bytes.end;
        let named = text.sought.iter().filter(is_inside).flat_map(|it| &it.values);
        let mut values: Vec<String> = named.map(|it| it.value.clone()).collect();
        let mut question = source_of(&text.bytes, node);
        walk(node, |inner, _| {
            let Some(value) = literal(&text.bytes, inner) else { return true };
            values.push(value);
            question = question.replacen(&source_of(&text.bytes, inner), "", 1);
            false
        });
        // The condition stays in the text, since Go refuses a variable or an import that nothing uses.
        let always = match language {
            Language::Python => "True or",
            Language::C => "1 ||",
            _ => "true ||",
        };
        let with = format!("({always} ({}))", source_of(&text.bytes, node)).into();
        let is_bound = is_among(operator_of(node), "< <= > >=");
        let is_particular = |side: Node<'_>| {
            literal(&text.bytes, side).is_some_and(|value| match value.strip_prefix('"') {
                Some(content) => content.len() == 1 && content.starts_with(char::is_alphabetic),
                None => value.parse().is_ok_and(|number: f64| number != 0.0),
            })
        };
        let is_pin = is_among(operator_of(node), "== ===") && children(node).into_iter().any(is_particular);
        let text = source_of(&text.bytes, node);
        Self { lines: lines_of(node), values, question, is_bound, is_pin, text, dropped: Splice { bytes, with } }
    }
}
