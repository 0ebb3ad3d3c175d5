//! The literals that code looks for in its input, whatever it does on finding them.

use std::collections::HashSet;
use std::ops::Range;

use tree_sitter::Node;

use super::Literal;
use super::bindings::Bindings;
use super::guards::{CASES, ENTRIES, SUBSCRIPTS, SWITCHES};
use super::nodes::{bare, callee, children, conjuncts, operator_of, source_of, walk};
use super::patterns::plain_texts;
use super::tokens::literal;
use crate::text::is_among;

const COMPARISONS: &str = "comparison_operator binary_expression";
pub(super) const CALLS: &str = "call call_expression method_invocation";
/// These look for their argument in their receiver, or the other way round.
const SEARCHES: &str = "equals equalsIgnoreCase eq eq_ignore_ascii_case Equal EqualFold DeepEqual strcmp strncmp \
    strcasecmp memcmp strstr includes contains Contains containsKey has indexOf Index find startswith startsWith \
    starts_with HasPrefix endswith endsWith ends_with HasSuffix strip_prefix strip_suffix removeprefix removesuffix \
    TrimPrefix TrimSuffix replace replaceAll Replace ReplaceAll";
/// These take a key or the name of a field.
const LOOKUPS: &str = "get Get getOrDefault getattr hasattr hasOwnProperty hasOwn getenv Getenv getHeader getAttribute";
/// These take a regular expression first.
const MATCHES: &str = "match matches fullmatch search findall sub subn compile MatchString MustCompile Regex RegExp";
/// These give their only argument, or their receiver, as another type.
const CONVERSIONS: &str = "str string String bytes from Some encode getBytes as_bytes to_string to_owned into";
const CLOSURES: &str = "function_expression arrow_function lambda func_literal closure_expression lambda_expression";
const LISTS: &str = "list tuple set array array_expression tuple_expression array_initializer initializer_list \
    dictionary object literal_value";
/// A list may stand inside a call, as in `new Set([3, 4])`, but no deeper than this.
const MAX_WRAPPERS: usize = 4;
/// A condition may use a name for a value, which may use another.
const MAX_NAMES: usize = 2;

pub(crate) struct Sought {
    pub line: usize,
    pub bytes: Range<usize>,
    /// Each with the line on which it is written, which is another if the code uses a name for it.
    pub values: Vec<Literal>,
    /// What is compared with them, as it is written. Empty for a search.
    pub subject: String,
    /// All of the values must be there at once, and not any one of them.
    pub is_joint: bool,
}

pub(super) fn read(bytes: &[u8], root: Node<'_>) -> Vec<Sought> {
    let reader = Reader { bytes, named: Bindings::read(bytes, root) };
    let (mut all, mut conditions, mut chain_end) = (Vec::new(), Vec::new(), 0);
    walk(root, |node, _| {
        let kind = node.kind();
        conditions.extend(node.child_by_field_name("condition"));
        conditions.extend(is_among(operator_of(node), "== === != !== in < <= > >=").then_some(node));
        if let Some(texts) = reader.pattern(node) {
            all.push(any_of(node, texts));
        } else if node.start_byte() >= chain_end && is_among(operator_of(node), "and &&") {
            chain_end = node.end_byte();
            all.push(reader.chain(node));
        } else if is_among(kind, COMPARISONS) {
            all.extend(reader.comparison(node));
        } else if is_among(kind, CALLS) {
            all.extend(reader.search(node).into_iter().flatten());
        } else if is_among(kind, SUBSCRIPTS) {
            let keys = node.named_child(0).map(|table| reader.keys(table)).filter(|keys| !keys.is_empty());
            let is_read = || node.next_sibling().is_none_or(|next| next.kind() != "=");
            all.extend(keys.filter(|_| is_read()).map(|keys| any_of(node, keys)));
        } else if is_among(kind, SWITCHES) {
            all.extend(reader.switch(node));
        } else if kind == "macro_invocation" && bytes[node.byte_range()].starts_with(b"matches!") {
            all.push(any_of(node, reader.literals(node)));
        }
        true
    });
    let key = |it: &Literal| (it.line, it.value.clone());
    let understood: HashSet<_> = all.iter().flat_map(|sought| &sought.values).map(key).collect();
    for part in conditions.into_iter().flat_map(conjuncts) {
        let rest = reader.strings(part, MAX_NAMES).into_iter();
        all.extend(rest.filter(|it| !it.iter().all(|it| understood.contains(&key(it)))).map(|it| any_of(part, it)));
    }
    all.retain(|sought| !sought.values.is_empty());
    all
}

fn any_of(node: Node<'_>, values: Vec<Literal>) -> Sought {
    Sought {
        line: node.start_position().row,
        bytes: node.byte_range(),
        values,
        subject: String::new(),
        is_joint: false,
    }
}

struct Reader<'a, 't> {
    bytes: &'a [u8],
    named: Bindings<'t>,
}

impl<'t> Reader<'_, 't> {
    fn comparison(&self, node: Node<'t>) -> Option<Sought> {
        let operator = operator_of(node);
        let is_membership = matches!(operator, "in" | "not in");
        if !is_membership && !is_among(operator, "== === != !==") {
            return None;
        }
        let [left, right] = children(node)[..] else { return None };
        let (values, subject) = match (self.fixed(right), self.fixed(left)) {
            (values, _) if !values.is_empty() => (values, left),
            (_, values) if !values.is_empty() => (values, right),
            _ => (self.literals(right), left),
        };
        let is_joint = !is_membership && values.len() > 1;
        Some(Sought { subject: source_of(self.bytes, bare(subject)), is_joint, ..any_of(node, values) })
    }

    /// The plain texts of a regular expression, or of the one that a call is given.
    fn pattern(&self, node: Node<'t>) -> Option<Vec<Literal>> {
        let (line, pattern) = if node.kind() == "regex" {
            (node.start_position().row, source_of(self.bytes, node.child_by_field_name("pattern")?))
        } else {
            let (name, receiver) = is_among(node.kind(), CALLS).then(|| callee(self.bytes, node))??;
            let name = receiver.filter(|_| name == "new").map_or(name, |it| source_of(self.bytes, it));
            let first = node.child_by_field_name("arguments").filter(|_| is_among(&name, MATCHES))?.named_child(0)?;
            let Literal { line, value } = self.single(self.resolved(first))?;
            (line, value.strip_prefix('"')?.split('\0').next()?.to_owned())
        };
        Some(plain_texts(&pattern).into_iter().map(|text| Literal { line, value: format!("\"{text}") }).collect())
    }

    /// The strings that an expression depends on, in whatever way. Those of a list or a pattern stay together.
    fn strings(&self, root: Node<'t>, names_left: usize) -> Vec<Vec<Literal>> {
        let mut groups = Vec::new();
        walk(root, |node, _| {
            // The key of a lookup is a name, as a field's is.
            let method = || is_among(node.kind(), CALLS).then(|| callee(self.bytes, node))?;
            if is_among(node.kind(), SUBSCRIPTS) || method().is_some_and(|(name, _)| is_among(&name, LOOKUPS)) {
                return false;
            }
            let listed = Some(node).filter(|it| is_among(it.kind(), LISTS)).map(|list| self.literals(list));
            if let Some(mut group) = self.pattern(node).or(listed).or_else(|| Some(vec![self.single(node)?])) {
                group.retain(|it| it.value.starts_with('"'));
                groups.push(group);
                return false;
            }
            let value =
                self.named.value_of(self.bytes, node).filter(|it| names_left > 0 && !is_among(it.kind(), CLOSURES));
            groups.extend(value.into_iter().flat_map(|value| self.strings(value, names_left - 1)));
            true
        });
        groups
    }

    /// Equalities that must all hold.
    fn chain(&self, node: Node<'t>) -> Sought {
        let equalities = conjuncts(node).into_iter().filter(|it| is_among(operator_of(*it), "== ==="));
        let each = equalities.filter_map(|it| self.comparison(it)).filter(|it| !it.values.is_empty());
        let (subjects, values): (Vec<String>, Vec<Vec<Literal>>) = each.map(|it| (it.subject, it.values)).unzip();
        let values = if values.len() > 1 { values.into_iter().flatten().collect() } else { Vec::new() };
        Sought { subject: subjects.join(" "), is_joint: true, ..any_of(node, values) }
    }

    fn search(&self, call: Node<'t>) -> Option<[Sought; 2]> {
        let (method, receiver) = callee(self.bytes, call)?;
        let values = |of: &dyn Fn(Node<'t>) -> Vec<Literal>| receiver.map(of).unwrap_or_default();
        let in_receiver = match &*method {
            "get" | "getOrDefault" => {
                let key = call.child_by_field_name("arguments")?.named_child(0)?;
                let keys = any_of(call, values(&|it| self.keys(it)));
                return Some([Sought { subject: source_of(self.bytes, key), ..keys }, any_of(call, Vec::new())]);
            }
            method if is_among(method, SEARCHES) => values(&|it| self.fixed(it)),
            _ => return None,
        };
        let mut arguments = children(call.child_by_field_name("arguments")?);
        // The last of several is a replacement, a length or a flag.
        if method.to_lowercase().starts_with("replace") {
            arguments.pop();
        }
        let in_arguments = arguments.into_iter().map(|it| self.fixed(it)).find(|it| !it.is_empty());
        Some([in_receiver, in_arguments.unwrap_or_default()].map(|it| any_of(call, it)))
    }

    fn switch(&self, node: Node<'t>) -> Option<Sought> {
        let cases = children(node).into_iter().filter(|case| is_among(case.kind(), CASES));
        let values: Vec<Literal> =
            cases.filter_map(|case| case.named_child(0)).flat_map(|it| self.literals(it)).collect();
        let line = values.first()?.line;
        let field =
            |node: Node<'t>| ["value", "subject", "condition"].iter().find_map(|it| node.child_by_field_name(it));
        let subject = field(node).or_else(|| field(node.parent()?)).map(|it| source_of(self.bytes, bare(it)));
        Some(Sought { line, subject: subject.unwrap_or_default(), ..any_of(node, values) })
    }

    /// The values of a literal, a list of them or a table's keys, written there or under a name.
    fn fixed(&self, node: Node<'t>) -> Vec<Literal> {
        let node = self.resolved(node);
        match self.single(node) {
            Some(value) => vec![value],
            None => self.members(node).into_iter().filter_map(|it| self.single(key_of(it).unwrap_or(it))).collect(),
        }
    }

    fn keys(&self, table: Node<'t>) -> Vec<Literal> {
        self.members(self.resolved(table)).into_iter().filter_map(|entry| self.single(key_of(entry)?)).collect()
    }

    fn resolved(&self, node: Node<'t>) -> Node<'t> {
        let node = self.unconverted(node);
        self.named.value_of(self.bytes, node).map_or(node, |value| self.unconverted(value))
    }

    /// What `[]byte(text)`, `Some(text)` or `text.encode()` is made from.
    fn unconverted(&self, node: Node<'t>) -> Node<'t> {
        let inner = |node: &Node<'t>| match node.kind() {
            "type_conversion_expression" => node.child_by_field_name("operand").map(bare),
            "reference_expression" => node.child_by_field_name("value").map(bare),
            kind if is_among(kind, CALLS) => {
                let (_, receiver) = callee(self.bytes, *node).filter(|(name, _)| is_among(name, CONVERSIONS))?;
                children(node.child_by_field_name("arguments")?).first().copied().or(receiver).map(bare)
            }
            _ => None,
        };
        std::iter::successors(Some(bare(node)), inner).take(MAX_WRAPPERS).last().unwrap_or(node)
    }

    fn members(&self, node: Node<'t>) -> Vec<Node<'t>> {
        let inward = std::iter::successors(Some(node), |outer| children(*outer).pop());
        inward.take(MAX_WRAPPERS).find(|it| is_among(it.kind(), LISTS)).map(children).unwrap_or_default()
    }

    /// A sign is left out, as it is from the tests' literals.
    fn single(&self, node: Node<'t>) -> Option<Literal> {
        let node = bare(node);
        let node = if node.kind().starts_with("unary_") { bare(node.named_child(0)?) } else { node };
        let value = literal(self.bytes, node).filter(|_| node.kind() != "regex")?;
        Some(Literal { line: node.start_position().row, value })
    }

    /// An index, as in `args[1]`, is not looked for.
    fn literals(&self, root: Node<'t>) -> Vec<Literal> {
        let mut found = Vec::new();
        walk(root, |node, _| {
            let value = literal(self.bytes, node).map(|value| Literal { line: node.start_position().row, value });
            !is_among(node.kind(), SUBSCRIPTS) && value.map(|value| found.push(value)).is_none()
        });
        found
    }
}

fn key_of(entry: Node<'_>) -> Option<Node<'_>> {
    entry.named_child(0).filter(|_| is_among(entry.kind(), ENTRIES))
}
