//! Keeps the parser to input that it handles quickly: it recurses, backtracks, and panics on a few oddities.

use std::panic::{UnwindSafe, catch_unwind};

use brush_parser::Token;

use super::ShellError;

/// Linux passes at most this much in one argument, so `bash -c` could not run more.
pub const MAX_COMMAND_BYTES: usize = 128 * 1024;
/// The parser's time can double with each level, and nobody writes deeper.
pub const MAX_NESTING: usize = 10;
/// These two bound the parser's recursion, whatever quoting hides from the measures of nesting.
const MAX_EXPANSIONS: usize = 2_000;
const MAX_TOKENS: usize = 10_000;
/// Room for that recursion. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 128 << 20;
/// The parser panics on a file descriptor or folder number that overflows.
const MAX_DIGITS: usize = 9;

pub fn on_a_deep_stack<T>(work: impl FnOnce() -> Result<T, ShellError> + UnwindSafe) -> Result<T, ShellError> {
    let outcome = catch_unwind(|| stacker::grow(STACK_BYTES, work));
    outcome.unwrap_or_else(|_| Err(ShellError::Syntax("the shell parser failed on it".into())))
}

pub fn check_text(text: &str) -> Result<(), ShellError> {
    if text.len() > MAX_COMMAND_BYTES {
        return Err(ShellError::TooLong);
    }
    if text.as_bytes().windows(2).filter(|pair| matches!(pair, [b'$', b'(' | b'{' | b'['])).count() > MAX_EXPANSIONS {
        return Err(ShellError::TooLong);
    }
    if text.contains('\0') {
        return Err(ShellError::Syntax("it holds a NUL byte".into()));
    }
    // At the end of the input, the tokenizer finds an empty delimiter again and again.
    let has_empty_delimiter = |rest: &str| {
        let rest = rest.strip_prefix('-').unwrap_or(rest).trim_start_matches([' ', '\t']);
        let after = rest.trim_start_matches(['\'', '"', '\\']);
        after.len() < rest.len() && after.chars().next().is_none_or(|c| c.is_whitespace() || ";&|()<>}]".contains(c))
    };
    if text.match_indices("<<").any(|(at, _)| !text[..at].ends_with('<') && has_empty_delimiter(&text[at + 2..])) {
        return Err(ShellError::Syntax("a here-document has an empty delimiter".into()));
    }
    Ok(())
}

pub fn check_tokens(tokens: &[Token]) -> Result<(), ShellError> {
    if tokens.len() > MAX_TOKENS {
        return Err(ShellError::TooLong);
    }
    let mut closers = Vec::new();
    let mut starts_command = true;
    for (index, token) in tokens.iter().enumerate() {
        let text = token.to_str();
        let is_operator = matches!(token, Token::Operator(..));
        match text {
            _ if !is_operator && !starts_command => {}
            "(" => closers.push(")"),
            "{" => closers.push("}"),
            "if" => closers.push("fi"),
            "case" => closers.push("esac"),
            "for" | "while" | "until" => closers.push("done"),
            _ if closers.last() == Some(&text) => _ = closers.pop(),
            _ => {}
        }
        if closers.len() > MAX_NESTING {
            return Err(ShellError::TooDeep);
        }
        starts_command = is_operator || super::is_among(text, "{ } ! if then else elif while until do time coproc");
        let redirects = || {
            let next = tokens.get(index + 1);
            matches!(next, Some(Token::Operator(next, at)) if next.starts_with(['<', '>']) && at.start.index == token.location().end.index)
        };
        let overflows = |digits: &str| digits.len() > MAX_DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit());
        if overflows(text) && redirects() {
            return Err(ShellError::Syntax(format!("{text} is not a file descriptor")));
        }
        // The parser tries `name[...` as an assignment with the word grammar.
        if text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').starts_with('[')
            && !text.ends_with('\n')
        {
            check_word(text, false)?;
        }
    }
    Ok(())
}

/// Measures nesting as the word grammar will meet it. Quotes are plain text at the top of a here-document.
pub fn check_word(text: &str, is_document: bool) -> Result<(), ShellError> {
    let mut closers = Vec::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let is_text = closers.last().map_or(is_document, |closer| *closer == '"');
        match c {
            '\\' => _ = chars.next(),
            _ if closers.last() == Some(&c) => _ = closers.pop(),
            '$' => match chars.next_if(|next| matches!(next, '(' | '{' | '[')) {
                Some('(') => closers.push(')'),
                Some('{') => closers.push('}'),
                Some(_) => closers.push(']'),
                None => {}
            },
            _ if is_text => {}
            '"' => closers.push('"'),
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            '\'' if chars.clone().any(|next| next == '\'') => _ = chars.find(|next| *next == '\''),
            '~' => {
                let number = chars.clone().skip_while(|next| matches!(next, '+' | '-'));
                if number.take_while(char::is_ascii_digit).nth(MAX_DIGITS).is_some() {
                    return Err(ShellError::Syntax("the number after ~ is too large".into()));
                }
            }
            _ => {}
        }
        if closers.len() > MAX_NESTING {
            return Err(ShellError::TooDeep);
        }
    }
    Ok(())
}
