//! Markdown as a flat list of steps from which the page builds DOM nodes, so that no text is ever parsed as HTML.

use std::collections::BTreeMap;

use pulldown_cmark::{Alignment, Event, LinkType, Options, Parser, Tag, TagEnd};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Markup {
    /// Opens an HTML element.
    Open {
        tag: &'static str,
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        attributes: BTreeMap<&'static str, String>,
    },
    Text {
        text: String,
    },
    /// Closes the element that was opened last.
    Close,
}

pub fn markup(text: &str) -> Vec<Markup> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut writer = Writer::default();
    Parser::new_ext(text, options).for_each(|event| writer.write(event));
    writer.steps
}

#[derive(Default)]
struct Writer {
    steps: Vec<Markup>,
    alignments: Vec<Alignment>,
    column: usize,
    in_table_head: bool,
}

impl Writer {
    fn write(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => {
                self.in_table_head &= tag != TagEnd::TableHead;
                self.steps.push(Markup::Close);
            }
            Event::Code(code) => self.steps.extend([open("code"), text(&code), Markup::Close]),
            Event::SoftBreak => self.steps.push(text("\n")),
            Event::HardBreak => self.steps.extend([open("br"), Markup::Close]),
            Event::Rule => self.steps.extend([open("hr"), Markup::Close]),
            Event::TaskListMarker(done) => self.steps.push(text(if done { "☑ " } else { "☐ " })),
            Event::Text(words)
            | Event::Html(words)
            | Event::InlineHtml(words)
            | Event::InlineMath(words)
            | Event::DisplayMath(words)
            | Event::FootnoteReference(words) => self.steps.push(text(&words)),
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        let step = match tag {
            Tag::Paragraph => open("p"),
            // The page's own headings are the two above these.
            Tag::Heading { level, .. } => open(if level as u8 <= 2 { "h3" } else { "h4" }),
            Tag::BlockQuote(_) => open("blockquote"),
            Tag::CodeBlock(_) | Tag::HtmlBlock => open("pre"),
            Tag::List(None) => open("ul"),
            Tag::List(Some(start)) => open_with("ol", "start", start),
            Tag::Item => open("li"),
            Tag::Emphasis => open("em"),
            Tag::Strong => open("strong"),
            Tag::Strikethrough => open("del"),
            Tag::Link { link_type: LinkType::Email, dest_url, .. } => link(&format!("mailto:{dest_url}")),
            // Loading an image would tell its server what the model put in the address, so it becomes a link.
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => link(&dest_url),
            Tag::Table(alignments) => {
                self.alignments = alignments;
                open("table")
            }
            Tag::TableHead | Tag::TableRow => {
                (self.column, self.in_table_head) = (0, tag == Tag::TableHead);
                open("tr")
            }
            Tag::TableCell => self.cell(),
            _ => open("span"),
        };
        self.steps.push(step);
    }

    fn cell(&mut self) -> Markup {
        let tag = if self.in_table_head { "th" } else { "td" };
        let alignment = self.alignments.get(self.column);
        self.column += 1;
        match alignment {
            Some(Alignment::Center) => open_with(tag, "class", "center"),
            Some(Alignment::Right) => open_with(tag, "class", "right"),
            _ => open(tag),
        }
    }
}

fn link(address: &str) -> Markup {
    let has_scheme = |scheme: &str| address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    if ["https://", "http://", "mailto:"].into_iter().any(has_scheme) {
        open_with("a", "href", address)
    } else {
        open_with("span", "title", address)
    }
}

fn open(tag: &'static str) -> Markup {
    Markup::Open { tag, attributes: BTreeMap::new() }
}

fn open_with(tag: &'static str, name: &'static str, value: impl ToString) -> Markup {
    Markup::Open { tag, attributes: [(name, value.to_string())].into() }
}

fn text(text: &str) -> Markup {
    Markup::Text { text: text.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(markdown: &str, expected: &str) {
        let show = |step: Markup| match step {
            Markup::Open { tag, attributes } => {
                format!(
                    "{tag}{}(",
                    attributes.iter().map(|(name, value)| format!("[{name}={value}]")).collect::<String>()
                )
            }
            Markup::Text { text } => text,
            Markup::Close => ")".into(),
        };
        assert_eq!(markup(markdown).into_iter().map(show).collect::<String>(), expected);
    }

    #[test]
    fn structure_is_kept() {
        check("# A\r\n\r\n*b* `c`", "h3(A)p(em(b) code(c))");
        check("3. a\n4. [x] b", "ol[start=3](li(a)li(☑ b))");
        check("|a|b|\n|-|-:|\n|1|2|", "table(tr(th(a)th[class=right](b))tr(td(1)td[class=right](2)))");
        check("```rust\nlet a;\n", "pre(let a;\n)");
    }

    #[test]
    fn nothing_runs_and_nothing_loads() {
        check("<script>alert(1)</script>", "pre(<script>alert(1)</script>)");
        check("a <img src=x> b", "p(a <img src=x> b)");
        check("![cat](https://example.com/?secret)", "p(a[href=https://example.com/?secret](cat))");
        check("[a](JavaScript:x) [b](//example.com)", "p(span[title=JavaScript:x](a) span[title=//example.com](b))");
    }
}
