//! Where a command's pipelines are in its text. The parser's tree has no places for redirections, so this reads tokens.

use std::ops::Range;

use brush_parser::{ParserOptions, Token};

use super::{ShellError, analyse};
use crate::lists::is_among;

/// Two or more commands joined by `|`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Pipeline {
    /// In bytes, without a leading `!`.
    pub range: Range<usize>,
    pub is_negated: bool,
    pub stages: Vec<Stage>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Stage {
    /// In bytes.
    pub start: usize,
    /// As written. A compound command has only its opening word, such as `while` or `(`.
    pub words: Vec<String>,
}

/// Those inside a word, such as `$(a | b)` or `sh -c 'a | b'`, and those inside a `case`, are not listed.
pub fn pipelines(command: &str) -> Result<Vec<Pipeline>, ShellError> {
    // This also holds the text to the limits that the tokenizer needs.
    analyse(command)?;
    let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() }.tokenizer_options();
    let tokens = super::limits::on_a_deep_stack(|| {
        brush_parser::uncached_tokenize_str(command, &options).map_err(|error| ShellError::Syntax(error.to_string()))
    })?;
    let offsets = command.char_indices().map(|(at, _)| at).chain([command.len()]).collect();
    let mut reader = Reader { tokens: &tokens, offsets, found: Vec::new() };
    reader.read_list("");
    Ok(reader.found)
}

struct Reader<'a> {
    /// Those that are still to be read.
    tokens: &'a [Token],
    /// The tokenizer counts characters. This has each one's place in bytes.
    offsets: Vec<usize>,
    found: Vec<Pipeline>,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<(&'a Token, Range<usize>)> {
        let token = self.tokens.split_off_first()?;
        let span = token.location();
        let offset = |index: usize| self.offsets[index.min(self.offsets.len() - 1)];
        Some((token, offset(span.start.index)..offset(span.end.index)))
    }

    /// Reads commands up to the word `closer`, and gives the place where that ends.
    fn read_list(&mut self, closer: &str) -> usize {
        let mut pipeline = Pipeline::default();
        let mut starts_command = true;
        while let Some((token, range)) = self.next() {
            let text = token.to_str();
            let is_operator = matches!(token, Token::Operator(..));
            let is_syntax = is_operator || starts_command;
            if is_syntax && text == closer {
                self.keep(pipeline);
                return range.end;
            }
            match text {
                "|" | "|&" if is_operator => starts_command = true,
                "\n" if is_operator && starts_command => {}
                "\n" | ";" | "&" | "&&" | "||" if is_operator => {
                    self.keep(std::mem::take(&mut pipeline));
                    starts_command = true;
                }
                "!" if starts_command => pipeline.is_negated = true,
                _ if starts_command && is_among(text, "then else elif do") => self.keep(std::mem::take(&mut pipeline)),
                _ => {
                    if starts_command {
                        pipeline.stages.push(Stage { start: range.start, words: Vec::new() });
                    }
                    pipeline.stages.last_mut().into_iter().for_each(|stage| stage.words.push(text.to_owned()));
                    let end = if is_syntax { self.read_rest_of(text, range.end) } else { range.end };
                    pipeline.range.end = end;
                    starts_command = false;
                }
            }
        }
        self.keep(pipeline);
        self.offsets[self.offsets.len() - 1]
    }

    /// Reads what `opener` opens, if anything, and gives the place where that ends.
    fn read_rest_of(&mut self, opener: &str, opener_end: usize) -> usize {
        let next = self.tokens.first();
        let follows_at_once = |token: &Token| self.offsets.get(token.location().start.index) == Some(&opener_end);
        match opener {
            "(" if next.is_some_and(|next| next.to_str() == "(" && follows_at_once(next)) => self.skip_to("(", ")"),
            "(" => {
                let is_function = next.is_some_and(|next| next.to_str() == ")");
                let end = self.read_list(")");
                match self.tokens.first().filter(|body| is_function && body.to_str() == "{") {
                    Some(_) => self.next().map_or(end, |_| self.read_list("}")),
                    None => end,
                }
            }
            "{" => self.read_list("}"),
            "if" => self.read_list("fi"),
            "for" | "while" | "until" => self.read_list("done"),
            "case" => self.skip_to("case", "esac"),
            "[[" => self.skip_to("[[", "]]"),
            "<<" | "<<-" => {
                // The delimiter comes with the document and the closing delimiter, which lie on later lines.
                let delimiter = self.next().map_or(opener_end, |(_, range)| range.end);
                self.tokens = self.tokens.get(2..).unwrap_or_default();
                delimiter
            }
            _ => opener_end,
        }
    }

    /// Passes over text in which `|` is no pipe.
    fn skip_to(&mut self, opener: &str, closer: &str) -> usize {
        let (mut depth, mut end) = (1, 0);
        while depth > 0
            && let Some((token, range)) = self.next()
        {
            depth += i32::from(token.to_str() == opener) - i32::from(token.to_str() == closer);
            end = range.end;
        }
        end
    }

    fn keep(&mut self, mut pipeline: Pipeline) {
        if let [first, _, ..] = pipeline.stages.as_slice() {
            pipeline.range.start = first.start;
            self.found.push(pipeline);
        }
    }
}
