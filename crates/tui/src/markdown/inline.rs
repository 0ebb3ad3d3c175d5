//! Emphasis, code and links within one line.

use anstyle::Style;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::text::Line;
use crate::text::style::{ACCENT, DIM};

/// Put before the text so that the parser sees a paragraph, whatever the text starts with.
const LEAD: &str = "x ";

pub fn inline(text: &str, base: Style) -> Line {
    let source = format!("{LEAD}{}", text.trim());
    let mut line = Line::default();
    let mut styles = Vec::new();
    let mut address = None;
    for (event, range) in Parser::new_ext(&source, Options::ENABLE_STRIKETHROUGH).into_offset_iter() {
        let style = styles.last().copied().unwrap_or(base);
        match event {
            // Around code, `__init__` is a name far more often than it is emphasis.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if source[range.clone()].starts_with('_') => {
                line.push("__", style);
            }
            Event::Start(tag) => styles.push(match tag {
                Tag::Strong => style.bold(),
                Tag::Emphasis => style.italic(),
                Tag::Strikethrough => style.strikethrough(),
                Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                    address = (!source[range].starts_with('<')).then_some(dest_url);
                    style.underline()
                }
                _ => style,
            }),
            Event::End(tag) => {
                styles.pop();
                if let (TagEnd::Link | TagEnd::Image, Some(address)) = (tag, &address) {
                    line.push(format!(" ({address})"), DIM);
                }
            }
            Event::Text(text) if range.start == 0 => line.push(text.get(LEAD.len()..).unwrap_or_default(), style),
            Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => line.push(text, style),
            Event::Code(code) => line.push_whole(&code, style.fg_color(ACCENT.get_fg_color())),
            Event::SoftBreak | Event::HardBreak => line.push(" ", style),
            _ => {}
        }
    }
    line
}
