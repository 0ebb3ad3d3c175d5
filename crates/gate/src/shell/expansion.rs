//! Reading a word: taking off its quoting, and walking the commands that expanding it would run.

use brush_parser::word;
use brush_parser::word::{Parameter, ParameterExpr, WordPiece, WordPieceWithSource};

use super::walk::Walker;
use super::word::Word;
use super::{ShellError, Sight, limits};

impl Walker {
    pub(super) fn word(&mut self, source: &str) -> Result<Word, ShellError> {
        if let Some(text) = quoted_document(source) {
            return Ok(Word::literal(text));
        }
        if !source.contains(['$', '`', '\\', '\'', '"', '~', '*', '?', '[', '{']) {
            return Ok(Word::literal(source));
        }
        limits::check_word(source, false)?;
        let pieces = word::parse(source, &self.options).map_err(|error| ShellError::Syntax(error.to_string()))?;
        let mut word = Word::default();
        self.pieces(source, &pieces, false, &mut word)?;
        Ok(word)
    }

    /// Text in which quotes protect nothing: a here-document, or the inside of an expansion.
    pub(super) fn document(&mut self, source: &str) -> Result<Word, ShellError> {
        if !source.contains(['$', '`']) {
            return Ok(Word::literal(source));
        }
        limits::check_word(source, true)?;
        let pieces =
            word::parse_heredoc(source, &self.options).map_err(|error| ShellError::Syntax(error.to_string()))?;
        let mut word = Word::default();
        self.nested(|walker| walker.pieces(source, &pieces, true, &mut word))?;
        Ok(word)
    }

    /// Bash evaluates a variable's value as arithmetic too, and runs any substitution in a subscript there.
    pub(super) fn arithmetic(&mut self, source: &str) -> Result<(), ShellError> {
        if source.contains(|c: char| c.is_alphabetic() || matches!(c, '_' | '$' | '`')) {
            self.lose_sight(Sight::Hazy);
        }
        self.document(source).map(drop)
    }

    fn pieces(
        &mut self,
        source: &str,
        pieces: &[WordPieceWithSource],
        quoted: bool,
        word: &mut Word,
    ) -> Result<(), ShellError> {
        for WordPieceWithSource { piece, start_index, end_index } in pieces {
            let written = source.get(*start_index..*end_index).unwrap_or_default();
            let after = source.get(*end_index..).unwrap_or_default();
            match piece {
                WordPiece::Text(text) => {
                    // An expansion that the parser could not read comes out as text.
                    if (text == "$" && after.starts_with(['(', '{', '['])) || text.contains('`') {
                        self.lose_sight(Sight::Blind);
                    }
                    if !quoted {
                        let rest = source.get(*start_index..).unwrap_or_default();
                        word.glob |= text.contains(['*', '?', '(']) || (text.contains('[') && rest.contains(']'));
                        word.computed |=
                            text.contains('{') && rest.contains('}') && (rest.contains(',') || rest.contains(".."));
                    }
                    word.text.push_str(text);
                }
                WordPiece::SingleQuotedText(text) => word.text.push_str(text),
                WordPiece::AnsiCQuotedText(text) => {
                    word.computed |= text.contains('\\');
                    word.text.push_str(text);
                }
                WordPiece::EscapeSequence(text) => word.text.extend(text.chars().skip(1)),
                WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    self.pieces(source, inner, true, word)?;
                }
                WordPiece::TildeExpansion(_) => {
                    word.computed |= written != "~";
                    word.text.push_str(written);
                }
                expansion => {
                    self.expansion(expansion, written)?;
                    word.computed = true;
                    word.text.push_str(written);
                }
            }
        }
        Ok(())
    }

    fn expansion(&mut self, piece: &WordPiece, written: &str) -> Result<(), ShellError> {
        match piece {
            WordPiece::CommandSubstitution(command) => self.in_subshell(|walker| walker.text(command)),
            WordPiece::BackquotedCommandSubstitution(command) => {
                // Backslashes are removed before the command is read, by rules that depend on the quoting around it.
                if command.contains('\\') {
                    self.lose_sight(Sight::Blind);
                }
                self.in_subshell(|walker| walker.text(command))
            }
            WordPiece::ArithmeticExpression(expression) => self.arithmetic(&expression.value),
            WordPiece::ParameterExpansion(expression) => {
                if !only_reads(expression) || written.contains("<(") || written.contains(">(") {
                    self.lose_sight(Sight::Hazy);
                }
                self.document(written.get(2..).unwrap_or_default()).map(drop)
            }
            _ => Ok(()),
        }
    }
}

/// Other forms assign to a variable or evaluate one.
fn only_reads(expression: &ParameterExpr) -> bool {
    use ParameterExpr::*;
    match expression {
        Parameter { parameter, indirect }
        | ParameterLength { parameter, indirect }
        | UseDefaultValues { parameter, indirect, .. }
        | UseAlternativeValue { parameter, indirect, .. }
        | RemoveSmallestSuffixPattern { parameter, indirect, .. }
        | RemoveLargestSuffixPattern { parameter, indirect, .. }
        | RemoveSmallestPrefixPattern { parameter, indirect, .. }
        | RemoveLargestPrefixPattern { parameter, indirect, .. }
        | ReplaceSubstring { parameter, indirect, .. } => !indirect && has_plain_name(parameter),
        _ => false,
    }
}

fn has_plain_name(parameter: &Parameter) -> bool {
    !matches!(parameter, Parameter::NamedWithIndex { index, .. } if index.parse::<u32>().is_err())
}

/// The text of `"$(cat <<'TAG' ... TAG)"`, which is how models pass a commit message. The word grammar knows no
/// here-documents, and would stumble over the message's apostrophes and parentheses.
fn quoted_document(source: &str) -> Option<&str> {
    let inside = source.strip_prefix("\"$(cat <<")?.strip_suffix(")\"")?.trim();
    let (opening, rest) = inside.split_once('\n')?;
    let tag = opening.strip_prefix('\'')?.strip_suffix('\'')?;
    let (text, closing) = rest.rsplit_once('\n')?;
    let is_whole = closing == tag && !text.lines().any(|line| line.starts_with(tag));
    (is_whole && tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')).then_some(text)
}
