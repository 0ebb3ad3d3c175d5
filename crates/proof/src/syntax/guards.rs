//! Branches that are taken when something equals a literal.

use tree_sitter::Node;

use super::tokens::literal;
use super::{source_of, walk};
use crate::is_among;

const BRANCHES: &str = "if_statement if_expression elif_clause conditional_expression ternary_expression";
const CASES: &str = "match_arm case_clause switch_case expression_case case_statement switch_rule";
const EQUALITY: &str = "== === in equals strcmp strncmp memcmp Equal DeepEqual includes matches";
const OPERATORS: &str = "binary_operator binary_expression raise_statement throw_statement";

pub(crate) struct Guard {
    pub line: usize,
    /// The literals of the condition.
    pub compared: Vec<String>,
    /// The literals of the branch, if it does no more than give them.
    pub given: Vec<String>,
}

pub(super) fn read(bytes: &[u8], root: Node<'_>) -> Vec<Guard> {
    let mut guards = Vec::new();
    walk(root, |node, _| {
        if let Some((condition, branch)) = condition_and_branch(bytes, node) {
            let compared = literals(bytes, condition);
            if !compared.is_empty() {
                let given = if only_gives(branch) { literals(bytes, branch) } else { Vec::new() };
                guards.push(Guard { line: condition.start_position().row, compared, given });
            }
        }
        true
    });
    guards
}

fn condition_and_branch<'tree>(bytes: &[u8], node: Node<'tree>) -> Option<(Node<'tree>, Node<'tree>)> {
    if is_among(node.kind(), CASES) {
        // One literal among many is a table. One alone is a special case.
        let parent = node.parent()?;
        let has_literal = |case: &Node<'_>| case.named_child(0).is_some_and(|it| !literals(bytes, it).is_empty());
        let mut cursor = parent.walk();
        let is_alone = parent.named_children(&mut cursor).filter(has_literal).take(2).count() == 1;
        return node.named_child(0).zip(node.named_child(1)).filter(|_| is_alone);
    }
    if !is_among(node.kind(), BRANCHES) {
        return None;
    }
    // Python's `a if c else b` has no named fields.
    let condition = node.child_by_field_name("condition").or_else(|| node.named_child(1))?;
    let branch = node.child_by_field_name("consequence").or_else(|| node.named_child(0))?;
    let (mut compares, mut asks_type) = (false, false);
    walk(condition, |node, _| {
        if node.child_count() == 0 {
            let token = source_of(bytes, node);
            compares |= is_among(&token, EQUALITY);
            asks_type |= token == "typeof";
        }
        true
    });
    (compares && !asks_type).then_some((condition, branch))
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

fn literals(bytes: &[u8], root: Node<'_>) -> Vec<String> {
    let mut found = Vec::new();
    walk(root, |node, _| literal(bytes, node).map(|value| found.push(value)).is_none());
    found
}
