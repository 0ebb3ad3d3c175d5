//! What a function does and under which conditions, however its blocks are nested.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::nodes::{bare, callee, children, conjuncts, lines_of, operator_of, source_of, walk};
use super::outline::FUNCTIONS;
use super::sought::CALLS;
use super::tokens::{is_comment, literal};
use super::{Function, Language, Text};
use crate::text::is_among;

const BLOCKS: &str = "block statement_block statement_list compound_statement";
const BRANCHES: &str = "if_statement if_expression elif_clause";
const EXITS: &str = "return_statement return_expression raise_statement throw_statement continue_statement \
    continue_expression break_statement break_expression";
/// Blocks are read by recursion. What lies deeper is compared as it is written.
const MAX_NESTING: usize = 32;

/// A function's statements, in their order.
pub(crate) struct Flow(Vec<Step>);

struct Step {
    code: String,
    under: Vec<Frame>,
    /// For a statement that handles an exception: the `with` blocks around it, which are then not in `under`.
    held: BTreeSet<String>,
}

/// A condition or a block around a statement.
#[derive(Clone, PartialEq)]
struct Frame {
    kind: FrameKind,
    code: String,
    /// How many statements come before it, since any of them may change what it finds.
    after: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum FrameKind {
    Condition,
    With,
    Try,
    Handler,
    Other,
}

impl Flow {
    /// `None` if the file has no parser or does not parse.
    pub fn of(text: &Text, function: &Function) -> Option<Self> {
        let language = text.language.filter(|_| !text.has_errors)?;
        let (tree, mut found) = (language.parse(&text.bytes)?, None);
        walk(tree.root_node(), |node, _| {
            let has_its_body =
                || node.child_by_field_name("body").is_some_and(|it| lines_of(it) == function.body_lines);
            found = found.or_else(|| (is_among(node.kind(), FUNCTIONS) && has_its_body()).then_some(node));
            found.is_none()
        });
        let mut reader = Reader { text, language, function, steps: Vec::new() };
        reader.statement(found?, &[], 0);
        Some(Self(reader.steps))
    }

    /// Whether it runs the statements of `before` under the same conditions. A handler may have moved into a `with`.
    pub fn keeps(&self, before: &Self) -> bool {
        let is_kept =
            |(is, was): (&Step, &Step)| is.code == was.code && is.under == was.under && is.held.is_superset(&was.held);
        self.0.len() == before.0.len() && self.0.iter().zip(&before.0).all(is_kept)
    }
}

struct Reader<'a> {
    text: &'a Text,
    language: Language,
    function: &'a Function,
    steps: Vec<Step>,
}

impl Reader<'_> {
    fn body(&mut self, node: Node<'_>, under: &[Frame], depth: usize) {
        for statement in statements_of(node) {
            self.statement(statement, under, depth + 1);
        }
    }

    fn statement(&mut self, node: Node<'_>, under: &[Frame], depth: usize) {
        let (kind, parts) = (node.kind(), children(node));
        let block = parts.last().copied().filter(|last| is_among(last.kind(), BLOCKS) && !is_among(kind, BLOCKS));
        if is_comment(node, self.language) {
            return;
        }
        if depth >= MAX_NESTING {
            self.step(self.code(&[node]), under);
        } else if is_among(kind, BRANCHES) {
            self.branch(node, under, depth);
        } else if kind == "try_statement" {
            self.attempt(&parts, under, depth);
        } else if let Some(block) = block {
            let head = self.head(node);
            let frame = if kind == "with_statement" { FrameKind::With } else { FrameKind::Other };
            if frame == FrameKind::Other {
                self.step(head.clone(), under);
            }
            self.body(block, &self.inside(under, frame, head), depth);
        } else {
            self.step(self.code(&[node]), under);
        }
    }

    fn branch(&mut self, node: Node<'_>, under: &[Frame], depth: usize) {
        if let Some(initializer) = node.child_by_field_name("initializer") {
            self.step(self.code(&[initializer]), under);
        }
        let mut otherwise = under.to_vec();
        let alternatives: Vec<Node<'_>> = node.children_by_field_name("alternative", &mut node.walk()).collect();
        for (index, arm) in [node].into_iter().chain(alternatives).enumerate() {
            let parts = arm.child_by_field_name("condition").zip(arm.child_by_field_name("consequence"));
            let Some((condition, consequence)) = parts.filter(|_| index == 0 || arm.kind() == "elif_clause") else {
                let last = children(arm).pop().filter(|_| arm.kind() == "else_clause");
                return self.body(last.unwrap_or(arm), &otherwise, depth);
            };
            let is_met = |frames: Vec<Frame>, code: String| self.inside(&frames, FrameKind::Condition, code);
            let inner = self.conditions(condition).into_iter().fold(otherwise.clone(), is_met);
            let statements = statements_of(consequence);
            // After a branch that leaves, an `else` says nothing.
            if !statements.last().is_some_and(|last| is_among(last.kind(), EXITS)) {
                otherwise = self.inside(&otherwise, FrameKind::Other, self.code(&[condition]));
            }
            if statements.is_empty() {
                self.step(String::new(), &inner);
            }
            self.body(consequence, &inner, depth);
        }
    }

    fn attempt(&mut self, parts: &[Node<'_>], under: &[Frame], depth: usize) {
        for part in parts {
            let (inner, block) = match children(*part).pop().filter(|_| !is_among(part.kind(), BLOCKS)) {
                Some(block) if part.kind() == "except_clause" => {
                    (self.inside(under, FrameKind::Handler, self.head(*part)), block)
                }
                Some(block) => (self.inside(under, FrameKind::Other, self.head(*part)), block),
                None => (self.inside(under, FrameKind::Try, String::new()), *part),
            };
            if statements_of(block).is_empty() {
                self.step(String::new(), &inner);
            }
            self.body(block, &inner, depth);
        }
    }

    /// What must all hold, without any that the next one implies.
    fn conditions(&self, condition: Node<'_>) -> Vec<String> {
        let all = conjuncts(condition);
        let is_implied = |at: usize| all.get(at + 1).is_some_and(|next| self.implies_defined(*next, all[at]));
        (0..all.len()).filter(|at| !is_implied(*at)).map(|at| self.code(&[all[at]])).collect()
    }

    /// In JavaScript, nothing is above or below `undefined`.
    fn implies_defined(&self, comparison: Node<'_>, check: Node<'_>) -> bool {
        let written = |node: Node<'_>| source_of(&self.text.bytes, node).replace([' ', '\'', '"'], "");
        let is_checked = |name: String| {
            [format!("typeof{name}!==undefined"), format!("{name}!==undefined")].contains(&written(check))
        };
        self.language.is_javascript()
            && is_among(operator_of(comparison), "< <= > >=")
            && children(comparison).into_iter().map(written).any(is_checked)
    }

    fn inside(&self, under: &[Frame], kind: FrameKind, code: String) -> Vec<Frame> {
        let (mut frames, frame) = (under.to_vec(), Frame { kind, code, after: self.steps.len() });
        match frames.last() {
            Some(last) if kind == FrameKind::With && last.kind == FrameKind::Try && last.after == frame.after => {
                frames.insert(frames.len() - 1, frame);
            }
            Some(last) if kind == FrameKind::Condition && *last == frame => {}
            _ => frames.push(frame),
        }
        frames
    }

    fn step(&mut self, code: String, under: &[Frame]) {
        let is_handler = under.iter().any(|frame| frame.kind == FrameKind::Handler);
        let (held, under): (Vec<Frame>, _) =
            under.iter().cloned().partition(|frame| is_handler && frame.kind == FrameKind::With);
        self.steps.push(Step { code, under, held: held.into_iter().map(|frame| frame.code).collect() });
    }

    /// All of a statement or clause but its last part.
    fn head(&self, node: Node<'_>) -> String {
        let mut parts: Vec<Node<'_>> = node.children(&mut node.walk()).collect();
        parts.pop();
        self.code(&parts)
    }

    /// The same for two trees that differ only in layout, comments, brackets and needless floors.
    fn code(&self, nodes: &[Node<'_>]) -> String {
        let (mut code, mut pending) = (String::new(), Vec::from_iter(nodes.iter().rev().copied()));
        while let Some(node) = pending.pop().map(bare) {
            if is_comment(node, self.language) {
                continue;
            }
            if let Some(value) = self.floored(node) {
                pending.push(value);
            } else if node.child_count() == 0 || literal(&self.text.bytes, node).is_some() {
                code += &format!("{} ", source_of(&self.text.bytes, node));
            } else {
                code += &format!("{}/{} ", node.kind(), children(node).len());
                pending.extend(node.children(&mut node.walk()).collect::<Vec<_>>().into_iter().rev());
            }
        }
        code
    }

    /// The `x` of `max(0, x)`, if it cannot be negative.
    fn floored<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        let is_zero = |node: Node<'_>| source_of(&self.text.bytes, node) == "0";
        let value = match self.arguments(node, "max")?[..] {
            [zero, value] | [value, zero] if is_zero(zero) => value,
            _ => return None,
        };
        self.is_never_negative(value).then_some(value)
    }

    fn is_never_negative<'t>(&self, value: Node<'t>) -> bool {
        // Sums in Rust have the type of their first operand, and that of a length has no sign.
        let first_operand = |value: &Node<'t>| {
            let first = self.arguments(*value, "max min").and_then(|it| it.first().copied());
            let first = first.or_else(|| value.named_child(0).filter(|_| value.kind() == "binary_expression"));
            first.filter(|_| self.language == Language::Rust).map(bare)
        };
        let value = std::iter::successors(Some(bare(value)), first_operand).last().unwrap_or(value);
        let written = source_of(&self.text.bytes, value);
        let names_a_length = |line: usize| {
            let code = &self.text.lines[line].code;
            code.starts_with(&format!("let {written} = "))
                && [". len ( ) ; ", ". count ( ) ; "].iter().any(|length| code.ends_with(length))
        };
        self.arguments(value, "len abs count size").is_some()
            || (written.ends_with(".length") && is_among(value.kind(), "member_expression field_access"))
            || (self.language == Language::Rust && self.function.body_lines.clone().any(names_a_length))
    }

    /// Those of a call of one of these functions.
    fn arguments<'t>(&self, node: Node<'t>, names: &str) -> Option<Vec<Node<'t>>> {
        let (name, _) = callee(&self.text.bytes, Some(node).filter(|it| is_among(it.kind(), CALLS))?)?;
        node.child_by_field_name("arguments").filter(|_| is_among(&name, names)).map(children)
    }
}

/// Those of a block, or the one that stands in a block's place.
fn statements_of(node: Node<'_>) -> Vec<Node<'_>> {
    let statements = if is_among(node.kind(), BLOCKS) { children(node) } else { vec![node] };
    // Go keeps them in a list, and Rust wraps an `if` or a `return` in a statement.
    let unwrapped = statements.into_iter().flat_map(|statement| match (statement.kind(), &children(statement)[..]) {
        ("statement_list", inner) => inner.to_vec(),
        ("expression_statement", [inner]) if inner.kind() == "if_expression" || is_among(inner.kind(), EXITS) => {
            vec![*inner]
        }
        _ => vec![statement],
    });
    unwrapped.collect()
}
