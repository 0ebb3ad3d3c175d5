//! How to empty a function so that it still compiles.
//!
//! The body stays, behind an early return, so that no import, variable or helper becomes unused.

use tree_sitter::Node;

use super::nodes::source_of;
use super::tokens::is_comment;
use super::{Language, Splice};
use crate::text::{is_among, words};

#[derive(Clone)]
pub(crate) struct Stub {
    /// Returns nothing, or the type's zero.
    pub empty: Splice,
    /// For a type that has no zero: it fails when it is called, which shows only that a test reaches it.
    pub failing: Option<Splice>,
    /// Returns a value that is there and true, for tests that ask no more than that.
    pub truthy: Option<Splice>,
}

pub(super) fn of(bytes: &[u8], language: Language, function: Node<'_>, body: Node<'_>) -> Option<Stub> {
    let field = |name| function.child_by_field_name(name).map(|it| source_of(bytes, it));
    if language.is_javascript() && body.kind() != "statement_block" {
        let cast = if language == Language::JavaScript { "" } else { " as never" };
        let giving = |value: &str| Splice { bytes: body.byte_range(), with: format!("({value}{cast})").into() };
        return Some(Stub { empty: giving("undefined"), failing: None, truthy: Some(giving("1")) });
    }
    let mut cursor = body.walk();
    let mut statements = body.named_children(&mut cursor).filter(|it| !is_comment(*it, language));
    let first = statements.next()?;
    let written = source_of(bytes, first);
    let calls_parent = first.kind() == "explicit_constructor_invocation" || written.starts_with("super(");
    let at = match language {
        Language::Python if is_among(&written, "pass ...") || written.starts_with("raise NotImplemented") => {
            return None;
        }
        Language::Python => first.start_byte(),
        _ if calls_parent => statements.next()?.start_byte(),
        _ if bytes.get(body.start_byte()) == Some(&b'{') => body.start_byte() + 1,
        _ => return None,
    };
    let inserting = |text: String| Splice { bytes: at..at, with: text.into() };
    let (empty, failing, truthy) = match language {
        Language::Python => {
            let line = bytes[..at].rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
            let indent = String::from_utf8_lossy(line);
            let next = if indent.trim().is_empty() { format!("\n{indent}") } else { "; ".to_owned() };
            (format!("return{next}"), None, Some(format!("return 1{next}")))
        }
        Language::JavaScript => ("if (true) return;".into(), None, Some("if (true) return 1;".into())),
        // The compiler must not see that the rest is never reached.
        Language::TypeScript | Language::Tsx => {
            let giving = |value: &str| format!("if (Date.now()) return {value} as never;");
            (giving("undefined"), None, Some(giving("1")))
        }
        Language::Rust => {
            let value = rust_zero(&field("return_type").unwrap_or_default());
            (format!("if true {{ return {value}; }}"), Some("if true { panic!() }".into()), None)
        }
        Language::Go => (format!("if true {{ return {} }};", go_zeros(bytes, function)), None, None),
        Language::Java => {
            let value = match field("type").as_deref() {
                None | Some("void") => "",
                Some("boolean") => "false",
                Some("byte" | "short" | "char" | "int" | "long" | "float" | "double") => "0",
                Some(_) => "null",
            };
            (format!("if (true) return {value};"), Some("if (true) throw new Error();".into()), None)
        }
        Language::C | Language::Cpp => {
            let kind = field("type").unwrap_or_else(|| "void".into());
            let is_pointer = field("declarator").is_some_and(|declarator| declarator.starts_with('*'));
            let value = match language {
                _ if is_pointer => "0".to_owned(),
                _ if kind == "void" => String::new(),
                Language::C if kind.starts_with("struct ") => format!("({kind}){{0}}"),
                Language::C => "0".to_owned(),
                _ => "{}".to_owned(),
            };
            // Old C wants declarations first in a block, so the body gets a block of its own.
            let rest = source_of(bytes, body);
            let before = |text: &str| Splice { bytes: body.byte_range(), with: format!("{{ {text} {rest} }}").into() };
            let empty = before(&format!("if (1) return {value};"));
            return Some(Stub { empty, failing: Some(before("__builtin_trap();")), truthy: None });
        }
    };
    Some(Stub { empty: inserting(empty), failing: failing.map(inserting), truthy: truthy.map(inserting) })
}

fn rust_zero(returned: &str) -> &'static str {
    let outer = returned.split('<').next().unwrap_or_default();
    if words(outer).last().is_some_and(|name| name.ends_with("Result")) {
        "Ok(Default::default())"
    } else {
        "Default::default()"
    }
}

fn go_zeros(bytes: &[u8], function: Node<'_>) -> String {
    let Some(result) = function.child_by_field_name("result") else { return String::new() };
    if result.kind() != "parameter_list" {
        return format!("*new({})", source_of(bytes, result));
    }
    let mut cursor = result.walk();
    // Named results start at zero, and a bare `return` gives them.
    let unnamed = result.named_children(&mut cursor).filter(|it| it.child_by_field_name("name").is_none());
    let kinds = unnamed.filter_map(|it| it.child_by_field_name("type"));
    kinds.map(|kind| format!("*new({})", source_of(bytes, kind))).collect::<Vec<_>>().join(", ")
}
