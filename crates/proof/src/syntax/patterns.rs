//! The plain texts inside a regular expression.

/// Anything shorter is inside a test's string by chance.
const MIN_TEXT: usize = 3;

/// What `pattern` matches letter for letter, between its classes, groups and repeats.
pub(super) fn plain_texts(pattern: &str) -> Vec<String> {
    let (mut texts, mut rest) = (vec![String::new()], pattern.chars().peekable());
    while let Some(next) = rest.next() {
        let plain = match next {
            // An escaped letter stands for a class or a code, whose digits follow it.
            '\\' => rest.next().filter(|it| it.is_ascii_punctuation() && *it != '\\').or_else(|| {
                while rest.next_if(|it| it.is_ascii_digit() || matches!(it, 'A'..='F')).is_some() {}
                None
            }),
            '[' | '{' => {
                let mut is_escaped = false;
                rest.find(|it| !std::mem::replace(&mut is_escaped, *it == '\\') && matches!(it, ']' | '}'));
                None
            }
            // A group's kind, flags or name.
            '(' if rest.next_if_eq(&'?').is_some() => rest.find(|it| ":=!>)".contains(*it)).and(None),
            '(' | ')' | '|' | '^' | '$' | '.' | '*' | '+' | '?' => None,
            letter => Some(letter),
        };
        match plain.zip(texts.last_mut()) {
            Some((letter, text)) => text.push(letter),
            None => texts.push(String::new()),
        }
    }
    texts.retain(|text| text.len() >= MIN_TEXT && text.contains(char::is_alphanumeric));
    texts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_groups_and_repeats_are_left_out() {
        for (pattern, texts) in [
            (r"^1,005\.03 MB$", &["1,005.03 MB"][..]),
            (r"foo[/\]]bar[a-z]{2,10}", &["foo", "bar"]),
            (r"(?P<name>\d+)(?:one|two)\s*\u200Bthree", &["one", "two", "three"]),
            (r"^[0-9]+(\.\d*)?$", &[]),
        ] {
            assert_eq!(plain_texts(pattern), texts, "{pattern}");
        }
    }
}
