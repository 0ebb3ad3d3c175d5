//! From a syntax tree to each line's code, the file's literals and its shape.

use std::hash::{DefaultHasher, Hash, Hasher};

use tree_sitter::Node;

use super::nodes::{callee, children, is_overload, lines_of, source_of, walk};
use super::{Language, Literal, Text};
use crate::text::is_among;

const STRINGS: &str = "string template_string string_literal raw_string_literal interpreted_string_literal \
    char_literal character_literal rune_literal regex";
const NUMBERS: &str = "integer float number integer_literal float_literal int_literal number_literal \
    decimal_integer_literal hex_integer_literal decimal_floating_point_literal";
/// A formatter adds and removes these, and the tree says what they meant.
const PUNCTUATION: &str = ", ; ( )";
/// Nodes that say nothing beyond what their children do.
const WRAPPERS: &str = "parenthesized_expression typed_parameter typed_default_parameter default_parameter \
    as_expression non_null_expression satisfies_expression required_parameter optional_parameter \
    variable_declaration lexical_declaration line_continuation";
const TYPESCRIPT_TYPES: &str = "type_annotation type_parameters type_arguments interface_declaration \
    type_alias_declaration accessibility_modifier function_signature ambient_declaration type_predicate_annotation \
    method_signature abstract_method_signature index_signature implements_clause override_modifier readonly";
const PYTHON_METADATA: &str = "__all__ __version__ __author__ __credits__ __copyright__ __license__";
/// Attributes and annotations that speak to the compiler or the reader, and change no result.
const HINTS: &str = "inline cold must_use doc allow warn deny expect deprecated track_caller rustfmt \
    Override Deprecated SuppressWarnings";

pub(super) fn read(text: &mut Text, language: Language, root: Node<'_>) {
    let mut shape = DefaultHasher::new();
    // The depth of the node that is being left out of the shape, and the depths of the nodes that are open in it.
    let (mut idle_from, mut open) = (None, Vec::new());
    // Formatters sort imports, and in these languages their order means nothing.
    let sorts_imports = matches!(language, Language::Rust | Language::Go | Language::Java);
    let mut imports: Vec<Vec<String>> = Vec::new();
    walk(root, |node, depth| {
        if is_comment(node, language) {
            return false;
        }
        let is_token = node.child_count() == 0 || is_among(node.kind(), STRINGS) && node.is_named();
        idle_from = idle_from.filter(|from| depth > *from);
        let is_test = depth > 0 && text.is_test(node.start_position().row);
        if idle_from.is_none() && (is_test || is_idle(&text.bytes, node, language)) {
            idle_from = Some(depth);
        }
        if idle_from.is_none() && sorts_imports && is_among(node.kind(), "use_declaration import_declaration") {
            let mut names: Vec<String> = source_of(&text.bytes, node)
                .split(|c: char| c.is_whitespace() || "{}(),;:".contains(c))
                .filter(|it| !it.is_empty())
                .map(str::to_owned)
                .collect();
            names.sort();
            imports.push(names);
            idle_from = Some(depth);
        }
        let value = literal(&text.bytes, node);
        if idle_from.is_none() {
            open.truncate(open.partition_point(|above| *above < depth));
            if is_token {
                let token = value.clone().unwrap_or_else(|| source_of(&text.bytes, node));
                let token = if language.is_javascript() && is_among(&token, "var let") { "const" } else { &token };
                let is_layout = is_among(token, PUNCTUATION) || (language == Language::Rust && is_among(token, "{ }"));
                if !is_layout && node.kind() != "line_continuation" && !token.trim().is_empty() {
                    (open.len(), token).hash(&mut shape);
                }
            } else if depth > 0 && !is_wrapper(node, language) {
                (open.len(), kind_without_brackets(node)).hash(&mut shape);
                open.push(depth);
            }
        }
        if is_token && !node.byte_range().is_empty() {
            add_token(text, node, value, language);
        }
        !is_token
    });
    imports.sort();
    imports.hash(&mut shape);
    text.shape = shape.finish();
}

/// Python's grammar has two names for a tuple, with brackets and without.
fn kind_without_brackets<'tree>(node: Node<'tree>) -> &'tree str {
    match node.kind() {
        "pattern_list" => "tuple_pattern",
        "expression_list" => "tuple",
        kind => kind,
    }
}

/// rustfmt puts braces around a long expression, and a semicolon after a `return`.
fn is_wrapper(node: Node<'_>, language: Language) -> bool {
    match (language, node.kind()) {
        (Language::Rust, "expression_statement" | "generic_type") => true,
        (Language::Rust, "block") => {
            node.named_child_count() == 1 && node.named_child(0).is_some_and(|it| it.kind() != "let_declaration")
        }
        (_, kind) => is_among(kind, WRAPPERS),
    }
}

fn add_token(text: &mut Text, node: Node<'_>, value: Option<String>, language: Language) {
    let (lines, bytes) = (lines_of(node), node.byte_range());
    if source_of(&text.bytes, node).trim().is_empty() {
        return;
    }
    for number in lines.clone() {
        let Some(line) = text.lines.get_mut(number) else { break };
        if line.code.is_empty() && language == Language::Python && number == lines.start {
            line.code = " ".repeat(node.start_position().column);
        }
        let piece = &text.bytes[bytes.start.max(line.bytes.start)..bytes.end.min(line.bytes.end)];
        line.code += String::from_utf8_lossy(piece).trim_end_matches(['\r', '\n']);
        line.code.push(' ');
    }
    text.literals.extend(value.map(|value| Literal { line: lines.start, value }));
}

/// Python's docstrings count as comments.
pub(super) fn is_comment(node: Node<'_>, language: Language) -> bool {
    let is_lone_string =
        || node.named_child_count() == 1 && node.named_child(0).is_some_and(|it| it.kind() == "string");
    node.kind().ends_with("comment")
        || (language == Language::Python && node.kind() == "expression_statement" && is_lone_string())
}

/// Whether no test could tell that this node is there.
fn is_idle(bytes: &[u8], node: Node<'_>, language: Language) -> bool {
    let first_word = || crate::text::words(&source_of(bytes, node)).next().map(str::to_owned).unwrap_or_default();
    match (language, node.kind()) {
        (Language::Python, "type" | "type_parameter" | "->" | "future_import_statement") => true,
        (Language::Python, ":") => node.next_sibling().is_some_and(|next| next.kind() == "type"),
        (Language::Python, "expression_statement") => {
            let value =
                node.named_child(0).and_then(|it| it.child_by_field_name("right")).filter(|it| it.kind() == "call");
            let maker = value.and_then(|call| callee(bytes, call)).map(|(name, _)| name).unwrap_or_default();
            is_among(&first_word(), PYTHON_METADATA) || is_among(&maker, "TypeVar TypeVarTuple ParamSpec")
        }
        (Language::Python, "import_from_statement") => node
            .child_by_field_name("module_name")
            .is_some_and(|module| is_among(&source_of(bytes, module), "typing typing_extensions")),
        (Language::Python, "decorated_definition") => is_overload(bytes, node),
        (Language::Python, "class_definition") => only_describes_a_type(bytes, node),
        (Language::Python, "if_statement") => node
            .child_by_field_name("condition")
            .is_some_and(|it| source_of(bytes, it).ends_with("TYPE_CHECKING") && it.kind() != "not_operator"),
        (Language::TypeScript | Language::Tsx, "export_statement" | "import_statement") => {
            node.child(1).is_some_and(|it| it.kind() == "type" || is_among(it.kind(), TYPESCRIPT_TYPES))
        }
        (Language::TypeScript | Language::Tsx, "public_field_definition") => {
            ["value", "decorator"].iter().all(|field| node.child_by_field_name(field).is_none())
        }
        (Language::TypeScript | Language::Tsx, kind) => {
            // Finding a node's parent walks down from the root, so it is done for few nodes.
            let may_be_cast = is_among(kind, "as satisfies") || kind.ends_with("type") || kind == "type_identifier";
            let in_cast = || node.parent().is_some_and(|it| is_among(it.kind(), "as_expression satisfies_expression"));
            is_among(kind, TYPESCRIPT_TYPES) || (may_be_cast && in_cast())
        }
        (Language::Rust, "lifetime") => true,
        (Language::Rust, "type_arguments" | "type_parameters") => {
            children(node).iter().all(|it| it.kind().starts_with("lifetime"))
        }
        (Language::Rust, "attribute_item" | "inner_attribute_item") => {
            let written = source_of(bytes, node);
            let names: Vec<&str> = crate::text::words(&written).take(2).collect();
            matches!(names[..], ["cfg_attr", "doc" | "docsrs"]) || is_among(&first_word(), HINTS)
        }
        (Language::Java, "marker_annotation" | "annotation") => is_among(&first_word(), HINTS),
        _ => false,
    }
}

/// A `Protocol` or a `TypedDict` that holds no code.
fn only_describes_a_type(bytes: &[u8], class: Node<'_>) -> bool {
    let bases = class.child_by_field_name("superclasses").map(|it| source_of(bytes, it)).unwrap_or_default();
    if !crate::text::words(&bases).any(|base| is_among(base, "Protocol TypedDict")) {
        return false;
    }
    let mut has_code = false;
    walk(class, |node, _| {
        let sets = node.kind() == "assignment" && node.child_by_field_name("right").is_some();
        has_code |= sets || is_among(node.kind(), "call return_statement raise_statement augmented_assignment");
        !has_code
    });
    !has_code
}

/// The value of a number or a string, the same however it is quoted.
pub(super) fn literal(bytes: &[u8], node: Node<'_>) -> Option<String> {
    if !node.is_named() {
        return None;
    }
    if is_among(node.kind(), NUMBERS) {
        return Some(source_of(bytes, node).replace('_', ""));
    }
    if !is_among(node.kind(), STRINGS) {
        return None;
    }
    let written = source_of(bytes, node);
    let quotes = ['"', '\'', '`'];
    let Some(start) = written.find(quotes).filter(|_| node.kind() != "regex") else {
        return Some(format!("\"{written}"));
    };
    let (prefix, rest) = written.split_at(start);
    let width = if rest.len() >= 6 && (rest.starts_with("\"\"\"") || rest.starts_with("'''")) { 3 } else { 1 };
    let content = rest.trim_end_matches('#');
    let content = content.get(width..content.len().saturating_sub(width)).unwrap_or_default();
    // A prefix such as `f` or `b` changes the value, and so does a backtick around a substitution.
    let kept = if rest.starts_with('`') && content.contains("${") { "`" } else { prefix.trim_start_matches('u') };
    Some(format!("\"{content}{}{kept}", if kept.is_empty() { "" } else { "\0" }))
}
