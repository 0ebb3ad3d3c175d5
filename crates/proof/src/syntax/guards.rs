//! Branches and entries of tables that are taken when something equals a literal, or lies beyond one.

use std::ops::Range;

use tree_sitter::Node;

use super::nodes::{lines_of, source_of, walk};
use super::tokens::literal;
use crate::text::is_among;

const BRANCHES: &str = "if_statement if_expression elif_clause conditional_expression ternary_expression";
pub(super) const SWITCHES: &str =
    "match_block switch_body expression_switch_statement compound_statement switch_block block";
pub(super) const CASES: &str = "match_arm case_clause switch_case expression_case case_statement switch_rule \
    switch_block_statement_group";
const TABLES: &str = "dictionary object literal_value";
pub(super) const ENTRIES: &str = "pair keyed_element";
const EQUALITY: &str = "== === in is equals strcmp strncmp memcmp Equal DeepEqual includes matches indexOf contains \
    Contains startswith startsWith starts_with HasPrefix";
const ORDER: &str = "< <= > >= != !==";
const OPERATORS: &str = "binary_operator binary_expression raise_statement throw_statement";
pub(super) const SUBSCRIPTS: &str = "subscript subscript_expression index_expression array_access";
/// A table inside a function is read soon after it is written.
const LOOKUP_BYTES: usize = 1_000;

#[derive(Default)]
pub(crate) struct Guard {
    pub line: usize,
    /// The literals of the condition.
    pub compared: Vec<String>,
    /// The literals of the branch, if it does no more than give them.
    pub given: Vec<String>,
    /// The names of the fields that it gives.
    pub fields: Vec<String>,
    /// The lines of the table or switch, if it is one entry of several.
    pub table: Option<Range<usize>>,
    pub is_range: bool,
}

pub(super) fn read(bytes: &[u8], root: Node<'_>) -> Vec<Guard> {
    let mut guards = Vec::new();
    walk(root, |node, _| {
        let kind = node.kind();
        if is_among(kind, BRANCHES) {
            guards.extend(branch(bytes, node));
        } else if is_among(kind, SWITCHES) {
            let cases = entries(bytes, node, CASES);
            let is_alone = cases.len() == 1;
            guards.extend(cases.into_iter().map(|case| Guard { table: case.table.filter(|_| !is_alone), ..case }));
        } else if is_among(kind, TABLES) {
            guards.extend(
                Some(entries(bytes, node, ENTRIES))
                    .filter(|it| !it.is_empty() && is_looked_up(bytes, node))
                    .into_iter()
                    .flatten(),
            );
        }
        true
    });
    guards
}

fn guard(bytes: &[u8], condition: Node<'_>, branch: Node<'_>) -> Option<Guard> {
    let compared = Some(literals(bytes, condition)).filter(|it| !it.is_empty())?;
    let (given, fields) =
        if only_gives(branch) { (literals(bytes, branch), fields(bytes, branch)) } else { Default::default() };
    Some(Guard { line: condition.start_position().row, compared, given, fields, table: None, is_range: false })
}

fn branch(bytes: &[u8], node: Node<'_>) -> Option<Guard> {
    // Python's `a if c else b` has no named fields.
    let condition = node.child_by_field_name("condition").or_else(|| node.named_child(1))?;
    let branch = node.child_by_field_name("consequence").or_else(|| node.named_child(0))?;
    let (mut compares, mut orders, mut asks_type) = (false, false, false);
    walk(condition, |node, _| {
        if node.child_count() == 0 {
            let token = source_of(bytes, node);
            compares |= is_among(&token, EQUALITY);
            orders |= is_among(&token, ORDER);
            asks_type |= token == "typeof";
        }
        true
    });
    let guard = guard(bytes, condition, branch).filter(|_| (compares || orders) && !asks_type)?;
    Some(Guard { is_range: !compares, ..guard })
}

fn entries(bytes: &[u8], table: Node<'_>, kinds: &str) -> Vec<Guard> {
    let mut cursor = table.walk();
    let all = table.named_children(&mut cursor).filter(|entry| is_among(entry.kind(), kinds));
    let guards = all.filter_map(|entry| guard(bytes, entry.named_child(0)?, entry.named_child(1)?));
    guards.map(|guard| Guard { table: Some(lines_of(table)), ..guard }).collect()
}

/// Whether a variable picks one of its entries. Otherwise it is a result, or settings.
fn is_looked_up(bytes: &[u8], table: Node<'_>) -> bool {
    let after = String::from_utf8_lossy(&bytes[table.end_byte()..bytes.len().min(table.end_byte() + LOOKUP_BYTES)]);
    let picks = |rest: &str| {
        let key = rest.strip_prefix('[').or_else(|| rest.strip_prefix(".get(")).and_then(|it| it.lines().next());
        key.is_some_and(|key| key.starts_with(|c: char| c.is_alphabetic() || c == '(') && !key.contains("] = "))
    };
    // Go has a typed literal and a list between the table and its name.
    let mut above = std::iter::successors(table.parent(), Node::parent).take(3);
    let name = above.find_map(|node| node.child_by_field_name("left").or_else(|| node.child_by_field_name("name")));
    let name = name.map(|name| source_of(bytes, name));
    picks(&after) || name.is_some_and(|name| after.split(&name).skip(1).any(picks))
}

fn only_gives(branch: Node<'_>) -> bool {
    let is_block = branch.kind().contains("block") || branch.kind() == "compound_statement";
    let mut cursor = branch.walk();
    let statements = branch.named_children(&mut cursor).filter(|it| !it.kind().ends_with("comment")).count();
    let mut computes = false;
    walk(branch, |node, _| {
        computes |= is_among(node.kind(), OPERATORS);
        !computes
    });
    !computes && (!is_block || statements == 1)
}

/// An index, as in `args[1]`, is neither an input nor an answer.
fn literals(bytes: &[u8], root: Node<'_>) -> Vec<String> {
    let mut found = Vec::new();
    walk(root, |node, _| {
        !is_among(node.kind(), SUBSCRIPTS) && literal(bytes, node).map(|value| found.push(value)).is_none()
    });
    found
}

fn fields(bytes: &[u8], root: Node<'_>) -> Vec<String> {
    let mut found = Vec::new();
    walk(root, |node, _| {
        let key = node.named_child(0).filter(|key| node.kind() == "pair" && key.kind() == "property_identifier");
        found.extend(key.map(|key| source_of(bytes, key)));
        true
    });
    found
}
