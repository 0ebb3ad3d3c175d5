//! What a name stands for, where it is given a value only once.

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::Node;

use super::nodes::{bare, children, source_of, walk};
use super::outline::FUNCTIONS;
use crate::text::is_among;

const DEFINITIONS: &str = "assignment assignment_expression assignment_statement variable_declarator let_declaration \
    const_item static_item const_spec var_spec short_var_declaration init_declarator augmented_assignment \
    augmented_assignment_expression compound_assignment_expr";
const LOOPS: &str = "for_statement for_in_statement for_in_clause range_clause for_expression enhanced_for_statement";

pub(super) struct Bindings<'t>(HashMap<String, Vec<Binding<'t>>>);

struct Binding<'t> {
    /// The bytes of its loop, its function or its file.
    scope: Range<usize>,
    value: Option<Node<'t>>,
}

impl<'t> Bindings<'t> {
    pub fn read(bytes: &[u8], root: Node<'t>) -> Self {
        let (mut all, mut functions) = (HashMap::<_, Vec<_>>::new(), Vec::<Range<usize>>::new());
        walk(root, |node, _| {
            let kind = node.kind();
            functions.retain(|function| function.end > node.start_byte());
            if is_among(kind, FUNCTIONS) {
                functions.push(node.byte_range());
                for name in parameters(node) {
                    all.entry(source_of(bytes, name))
                        .or_default()
                        .push(Binding { scope: node.byte_range(), value: None });
                }
            }
            let field = |names: &[&str]| names.iter().find_map(|name| node.child_by_field_name(name)).map(bare);
            // A loop's variable stands for each value of its list. In Go it comes after the index.
            let last = |names: Node<'t>| if kind == "range_clause" { children(names).pop() } else { Some(names) };
            let is_loop = is_among(kind, LOOPS);
            if (is_loop || is_among(kind, DEFINITIONS))
                && let Some(bound) = field(&["left", "name", "pattern", "declarator"]).and_then(last)
            {
                let scope = match is_loop {
                    true => node.parent().filter(|_| kind.ends_with("clause")).unwrap_or(node).byte_range(),
                    false => functions.last().cloned().unwrap_or(root.byte_range()),
                };
                // A loop over a table takes each row apart.
                let names = if is_loop && bound.kind().contains("pattern") { children(bound) } else { vec![bound] };
                for name in names.into_iter().filter(|name| name.kind() == "identifier") {
                    let binding = Binding { scope: scope.clone(), value: field(&["right", "value"]) };
                    all.entry(source_of(bytes, name)).or_default().push(binding);
                }
            }
            true
        });
        Self(all)
    }

    pub fn value_of(&self, bytes: &[u8], name: Node<'t>) -> Option<Node<'t>> {
        let bindings = (name.kind() == "identifier").then(|| self.0.get(&source_of(bytes, name)))??;
        let visible = bindings.iter().filter(|it| it.scope.contains(&name.start_byte()));
        let nearest = visible.min_by_key(|it| it.scope.len())?;
        // A function inside the scope may give it another value too, or have a parameter of that name.
        let within =
            bindings.iter().filter(|it| nearest.scope.contains(&it.scope.start) && it.scope.end <= nearest.scope.end);
        nearest.value.filter(|_| within.count() == 1)
    }
}

/// The names in a function's list of parameters, other than those in default values.
fn parameters(function: Node<'_>) -> Vec<Node<'_>> {
    let holder = function.child_by_field_name("declarator").unwrap_or(function);
    let list = ["parameters", "parameter"].iter().find_map(|field| holder.child_by_field_name(field));
    let mut names = Vec::new();
    if let Some(list) = list {
        walk(list, |node, _| {
            let is_default = node.prev_sibling().is_some_and(|before| before.kind() == "=");
            names.extend((node.kind() == "identifier" && !is_default).then_some(node));
            !is_default
        });
    }
    names
}
