//! Where a file's functions, declarations, imports and tests are.

use std::ops::Range;

use tree_sitter::Node;

use super::nodes::{is_overload, lines_of, source_of, walk};
use super::{Declaration, Function, Language, Text, stub};
use crate::text::{is_among, words};

pub(super) const FUNCTIONS: &str = "function_definition function_declaration generator_function_declaration method_definition \
    function_expression generator_function arrow_function function_item method_declaration constructor_declaration";
const CONTAINERS: &str = "class_definition class_declaration abstract_class_declaration class impl_item trait_item \
    mod_item interface_declaration enum_declaration record_declaration class_specifier struct_specifier";
const DECLARATIONS: &str = "lexical_declaration variable_declaration type_alias_declaration struct_item enum_item \
    union_item const_item static_item type_item macro_definition type_declaration const_declaration var_declaration \
    declaration type_definition preproc_def preproc_function_def enum_specifier field_declaration";
const IMPORTS: &str = "import_statement import_from_statement future_import_statement import_declaration \
    package_clause package_declaration use_declaration extern_crate_declaration preproc_include using_declaration";
const VALUES: &str = "expression_statement lexical_declaration variable_declaration const_item static_item \
    const_declaration var_declaration preproc_def";
/// What these hold are statements, or entries that stand by themselves.
const BLOCKS: &str = "module program source_file translation_unit block statement_block statement_list \
    compound_statement constructor_body class_body declaration_list field_declaration_list match_block switch_case \
    case_statement switch_block_statement_group preproc_if preproc_ifdef preproc_else dictionary object literal_value \
    const_declaration var_spec_list";
/// What these hold is still at the top of the file.
const SEE_THROUGH: &str = "export_statement decorated_definition preproc_if preproc_ifdef preproc_else \
    linkage_specification namespace_definition declaration_list template_declaration";

pub(super) fn read(text: &mut Text, language: Language, root: Node<'_>) {
    // The names around the node that is visited, and the depth down to which nodes are at the top.
    let (mut around, mut top): (Vec<(usize, String)>, usize) = (Vec::new(), 1);
    let count = text.lines.len();
    walk(root, |node, depth| {
        if !node.is_named() || is_overload(&text.bytes, node) {
            return false;
        }
        around.retain(|(at, _)| *at < depth);
        top = top.min(depth.max(1));
        if is_among(node.kind(), BLOCKS) {
            mark_statements(text, node);
        }
        let (kind, bytes) = (node.kind(), &text.bytes);
        let whole = || {
            let lines = with_decorators(node);
            lines.start.min(count)..lines.end.min(count)
        };
        if language == Language::Rust && kind == "attribute_item" && marks_test(&source_of(bytes, node)) {
            text.tests.extend(marked_item(node).map(|item| with_decorators(item).start..lines_of(item).end.min(count)));
        }
        if depth == top {
            if is_import(bytes, node) {
                text.imports.push(whole());
                return false;
            } else if is_among(kind, SEE_THROUGH) {
                top += 1;
            } else if let Some(name) = declared_name(bytes, node) {
                let is_set = node.child_by_field_name("declarator").is_some_and(|it| it.kind() == "init_declarator");
                text.declarations.push(Declaration {
                    name,
                    lines: whole(),
                    is_value: is_set || is_among(kind, VALUES),
                });
            }
        }
        if is_among(kind, CONTAINERS) {
            around.push((depth, container_name(bytes, node)));
        } else if is_among(kind, FUNCTIONS)
            && let Some((body, name)) = node.child_by_field_name("body").zip(function_name(bytes, node))
        {
            let receiver = node.child_by_field_name("receiver").map(|it| source_of(bytes, it));
            let receiver = receiver.as_deref().and_then(|receiver| words(receiver).last());
            let names: Vec<&str> = around.iter().map(|(_, name)| &**name).chain(receiver).chain([&*name]).collect();
            let (full_name, body_lines) = (names.join("."), lines_of(body).start..lines_of(body).end.min(count));
            let stub = stub::of(bytes, language, node, body);
            text.functions.push(Function { full_name, name: name.clone(), lines: whole(), body_lines, stub });
            around.push((depth, name));
        }
        true
    });
}

fn mark_statements(text: &mut Text, block: Node<'_>) {
    for start in block.named_children(&mut block.walk()).map(|statement| statement.start_position()) {
        if start.row < text.lines.len() && text.indent(start.row) == start.column {
            text.lines[start.row].starts_statement = true;
        }
    }
}

/// `#[test]`, `#[tokio::test]`, `#[cfg(test)]` and their like, but not `#[cfg(not(test))]`.
fn marks_test(attribute: &str) -> bool {
    let path = attribute.split(['(', '=']).next().unwrap_or_default();
    match words(path).last() {
        Some("cfg") => words(attribute).any(|it| it == "test") && !words(attribute).any(|it| is_among(it, "not any")),
        name => name.is_some_and(|name| is_among(name, "test rstest test_case bench quickcheck")),
    }
}

fn marked_item(attribute: Node<'_>) -> Option<Node<'_>> {
    std::iter::successors(Some(attribute), Node::next_named_sibling)
        .find(|node| node.kind() != "attribute_item" && !node.kind().ends_with("comment"))
}

fn with_decorators(node: Node<'_>) -> Range<usize> {
    let holder = match node.parent() {
        Some(parent) if is_among(parent.kind(), "decorated_definition template_declaration") => parent,
        // A test such as `it("adds", () => {})` is its whole call.
        Some(parent) if parent.kind() == "arguments" => parent.parent().unwrap_or(node),
        _ => node,
    };
    let before = std::iter::successors(holder.prev_named_sibling(), Node::prev_named_sibling);
    let attributes = before.take_while(|it| it.kind() == "attribute_item" || it.kind().ends_with("comment"));
    let first = attributes.filter(|it| it.kind() == "attribute_item").last().unwrap_or(holder);
    lines_of(first).start..lines_of(holder).end
}

fn is_import(bytes: &[u8], node: Node<'_>) -> bool {
    match node.kind() {
        "mod_item" => node.child_by_field_name("body").is_none(),
        "export_statement" => node.child_by_field_name("source").is_some(),
        "expression_statement" => {
            source_of(bytes, node).trim_end_matches(';').trim_matches(['"', '\'']) == "use strict"
        }
        "lexical_declaration" | "variable_declaration" => {
            let value = node.named_child(0).and_then(|declarator| declarator.child_by_field_name("value"));
            value.is_some_and(|value| bytes[value.byte_range()].starts_with(b"require("))
        }
        kind => is_among(kind, IMPORTS),
    }
}

fn declared_name(bytes: &[u8], node: Node<'_>) -> Option<String> {
    if is_among(node.kind(), CONTAINERS) {
        return Some(container_name(bytes, node));
    }
    if node.kind() == "expression_statement" {
        let assignment = node.named_child(0).filter(|it| it.kind() == "assignment")?;
        let name = assignment.child_by_field_name("left").filter(|it| it.kind() == "identifier")?;
        return Some(source_of(bytes, name));
    }
    // One name cannot stand for a group, such as Go's `const (`.
    let list = node.named_child(0).filter(|it| it.kind() == "var_spec_list").unwrap_or(node);
    let count = |kind: &str| list.children(&mut list.walk()).filter(|it| it.kind() == kind).count();
    let is_group = count("variable_declarator") > 1 || (count("(") > 0 && count("const_spec") + count("var_spec") > 0);
    (is_among(node.kind(), DECLARATIONS) && !is_group).then(|| first_name(bytes, node)).flatten()
}

fn container_name(bytes: &[u8], node: Node<'_>) -> String {
    let field = |name| node.child_by_field_name(name).map(|it| source_of(bytes, it));
    // Generic parameters come and go without making another type.
    let bare = |name: String| name.split('<').next().unwrap_or_default().to_owned();
    match (field("name").or_else(|| field("type")), field("trait")) {
        (Some(name), Some(implemented)) => format!("{} as {implemented}", bare(name)),
        (name, _) => bare(name.unwrap_or_default()),
    }
}

fn first_name(bytes: &[u8], node: Node<'_>) -> Option<String> {
    let start = node.child_by_field_name("name").or_else(|| node.child_by_field_name("declarator")).unwrap_or(node);
    let mut found = None;
    walk(start, |node, _| {
        let is_name = node.kind().ends_with("identifier") || is_among(node.kind(), "operator_name destructor_name");
        if found.is_none() && is_name {
            found = Some(source_of(bytes, node));
        }
        found.is_none()
    });
    found
}

fn function_name(bytes: &[u8], function: Node<'_>) -> Option<String> {
    if let Some(name) = function.child_by_field_name("name") {
        return Some(source_of(bytes, name));
    }
    if let Some(declarator) = function.child_by_field_name("declarator") {
        let name = first_name(bytes, function)?;
        // A macro such as `TEST(Suite, Adds)` is named by its arguments.
        let is_macro = function.child_by_field_name("type").is_none() && !name.contains(char::is_lowercase);
        return Some(if is_macro { source_of(bytes, declarator) } else { name });
    }
    let parent = function.parent()?;
    if parent.kind() == "arguments" {
        let title = parent.named_child(0).filter(|it| is_among(it.kind(), "string template_string"))?;
        return Some(source_of(bytes, title).trim_matches(['"', '\'', '`']).to_owned());
    }
    let holders = "variable_declarator assignment_expression pair field_definition public_field_definition";
    let name = ["name", "left", "key", "property"].iter().find_map(|field| parent.child_by_field_name(field));
    let name = name.filter(|_| is_among(parent.kind(), holders)).map(|name| source_of(bytes, name));
    name.or_else(|| (parent.kind() == "export_statement").then(|| "default".to_owned()))
}
