//! Keeping other people's text bounded and harmless.

use std::borrow::Cow;

/// `text` with nothing in it that a terminal would obey, or that reorders what is shown. Tabs and newlines stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    fn is_active(c: char) -> bool {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    }
    if !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    let picture = |c: char| match c {
        '\0'..' ' => char::from_u32(0x2400 + u32::from(c)),
        _ => None,
    };
    let text = text.replace("\r\n", "\n");
    text.chars().map(|c| if is_active(c) { picture(c).unwrap_or('\u{fffd}') } else { c }).collect()
}

/// The start and the end of `text`, in at most `limit` bytes.
pub fn head_and_tail(text: &str, limit: usize) -> Cow<'_, str> {
    const GAP: &str = "\n[...]\n";
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    let half = limit.saturating_sub(GAP.len()) / 2;
    let (head, tail) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    Cow::Owned([&text[..head], GAP, &text[tail..]].concat())
}

/// The first line of `text`, in at most `limit` characters, with an ellipsis if anything was left out.
pub fn first_line(text: &str, limit: usize) -> String {
    let text = text.trim();
    let line = text.lines().next().unwrap_or_default();
    if line.len() == text.len() && line.chars().count() <= limit {
        return line.to_owned();
    }
    line.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// `a, b and 3 more`: enough to see what kind of paths they are.
pub fn some_of(paths: &[impl AsRef<str>]) -> String {
    const MAX_NAMED: usize = 20;
    let named = paths.iter().take(MAX_NAMED).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if paths.len() > MAX_NAMED { format!("{named} and {} more", paths.len() - MAX_NAMED) } else { named }
}

/// The pieces of `text`, each with whether backticks marked it as code. Backticks that do not pair up are text.
pub fn code_spans(text: &str) -> Vec<(&str, bool)> {
    let pieces: Vec<&str> = text.split('`').collect();
    if pieces.len().is_multiple_of(2) || text.contains("``") {
        return vec![(text, false)];
    }
    pieces.into_iter().zip([false, true].into_iter().cycle()).collect()
}

/// How full a window is. It is rounded up, so that only an empty one is at 0.
pub fn percent_full(used: u64, window: u64) -> u64 {
    used.saturating_mul(100).div_ceil(window.max(1))
}

/// `1 file`, `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `59s`, `1m 01s`.
pub fn short_duration(seconds: u64) -> String {
    match seconds {
        0..60 => format!("{seconds}s"),
        60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        _ => format!("{}h {:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}

/// `999`, `1.2k`.
pub fn short_count(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        1000..100_000 => format!("{:.1}k", count as f64 / 1e3),
        100_000..1_000_000 => format!("{}k", count / 1000),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_become_visible() {
        assert_eq!(printable("a\x1b[2J\r\n\tb\rc\u{9b}\u{202e}"), "a␛[2J\n\tb␍c\u{fffd}\u{fffd}");
    }

    #[test]
    fn long_text_keeps_both_ends_within_the_limit() {
        let text = format!("start{}end", "é".repeat(5000));
        let cut = head_and_tail(&text, 100);
        assert!(cut.len() <= 100 && cut.starts_with("start") && cut.ends_with("end"), "{cut}");
    }

    #[test]
    fn amounts_are_short() {
        assert_eq!([59, 61, 3725].map(short_duration), ["59s", "1m 01s", "1h 02m"]);
        assert_eq!([999, 1250, 128_000, 1_048_576].map(short_count), ["999", "1.2k", "128k", "1.0M"]);
    }

    #[test]
    fn a_first_line_says_when_there_is_more() {
        assert_eq!(first_line(" one \n", 10), "one");
        assert_eq!(first_line("one\ntwo", 10), "one…");
        assert_eq!(first_line("한국어입니다", 4), "한국어…");
    }
}
