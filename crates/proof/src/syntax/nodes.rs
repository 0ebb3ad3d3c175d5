//! Ways around a syntax tree that hold for every grammar.

use std::ops::Range;

use tree_sitter::Node;

use crate::text::{is_among, words};

/// Calls `visit` on each node, parents first, with its depth. Where that returns false, the node's children are left out.
///
/// It does not recurse, since a file may nest deeper than the stack allows.
pub(super) fn walk<'tree>(root: Node<'tree>, mut visit: impl FnMut(Node<'tree>, usize) -> bool) {
    let (mut cursor, mut depth) = (root.walk(), 0);
    loop {
        if visit(cursor.node(), depth) && cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            depth -= 1;
        }
    }
}

/// Its named children, without comments.
pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|it| !it.kind().ends_with("comment")).collect()
}

/// Without the brackets around it, and the nodes that some grammars put around one expression.
pub(super) fn bare(mut node: Node<'_>) -> Node<'_> {
    while is_among(node.kind(), "parenthesized_expression condition_clause literal_element")
        || (node.kind() == "expression_list" && node.child_count() == 1)
    {
        let [inner] = children(node)[..] else { break };
        node = inner;
    }
    node
}

/// Empty unless the node is an operator between two operands.
pub(super) fn operator_of<'tree>(node: Node<'tree>) -> &'tree str {
    let is_binary = is_among(node.kind(), "binary_expression boolean_operator comparison_operator");
    let operator = ["operator", "operators"].iter().filter(|_| is_binary).find_map(|it| node.child_by_field_name(it));
    operator.map_or("", |it| it.kind())
}

/// The conditions that `and` joins, in their order.
pub(super) fn conjuncts(condition: Node<'_>) -> Vec<Node<'_>> {
    let (mut found, mut pending) = (Vec::new(), vec![condition]);
    while let Some(node) = pending.pop().map(bare) {
        match is_among(operator_of(node), "and &&") {
            true => pending.extend(children(node).into_iter().rev()),
            false => found.push(node),
        }
    }
    found
}

pub(super) fn source_of(bytes: &[u8], node: Node<'_>) -> String {
    String::from_utf8_lossy(&bytes[node.byte_range()]).into_owned()
}

pub(super) fn lines_of(node: Node<'_>) -> Range<usize> {
    let (start, end) = (node.start_position(), node.end_position());
    // Some nodes take their line end with them.
    start.row..end.row + usize::from(end.column > 0 || end.row == start.row)
}

/// The last name of what is called, and what stands before that name.
pub(super) fn callee<'t>(bytes: &[u8], call: Node<'t>) -> Option<(String, Option<Node<'t>>)> {
    let Some(function) = call.child_by_field_name("function") else {
        return Some((source_of(bytes, call.child_by_field_name("name")?), call.child_by_field_name("object")));
    };
    let parts = children(function);
    let name = parts.last().copied().unwrap_or(function);
    let name = words(&source_of(bytes, name)).last()?.to_owned();
    Some((name, parts.first().copied().filter(|_| parts.len() > 1)))
}

/// A signature for Python's type checkers, which the definition after it replaces.
pub(super) fn is_overload(bytes: &[u8], node: Node<'_>) -> bool {
    let is_mark = |it: &Node<'_>| is_among(&source_of(bytes, *it), "@overload @typing.overload @t.overload");
    node.kind() == "decorated_definition" && children(node).iter().any(is_mark)
}
