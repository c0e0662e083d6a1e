//! Text to tokens.

use super::{Diagnostic, Span};
use crate::{Fault, model::MAX_TEXT};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    Word,
    /// Anything that starts with a digit: `5`, `1.5s`, `40P01`.
    Number,
    Quoted,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Span {
        Span { start: self.start, end: self.start + self.text.len() }
    }

    /// The token for a message: "found …".
    pub fn describe(&self) -> String {
        match self.kind {
            TokenKind::End => "the end".into(),
            _ => format!("`{}`", super::diagnostic::abridge(self.text, 40)),
        }
    }
}

const LONG_SYMBOLS: [&str; 9] = ["..=", "..", "==", "!=", "<=", ">=", "&&", "||", "::"];

/// Splits `text`, ending with an `End` token. Brackets are checked here, so that the parser can
/// always recover at the one that closes.
pub(super) fn tokenize(text: &str) -> Result<Vec<Token<'_>>, Diagnostic> {
    if text.len() > MAX_TEXT {
        let help = "split it into several rules";
        return Err(Diagnostic::new(Span::default(), Fault::TooMuchText.message(), help));
    }
    let mut tokens = Vec::with_capacity(32);
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let (kind, length) = match first {
            '0'..='9' => (TokenKind::Number, number_length(rest)),
            '"' | '\'' => {
                let unclosed = || {
                    let span = Span { start, end: start + 1 };
                    Diagnostic::new(span, "this quote is never closed", format!("add a `{first}`"))
                };
                (TokenKind::Quoted, quoted_length(rest).ok_or_else(unclosed)?)
            }
            _ if is_word_char(first) => (TokenKind::Word, word_length(rest)),
            _ => {
                let long = LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
                (TokenKind::Symbol, long.map_or(first.len_utf8(), |symbol| symbol.len()))
            }
        };
        tokens.push(Token { kind, text: &rest[..length], start });
        rest = rest[length..].trim_start();
    }
    check_brackets(&tokens)?;
    tokens.push(Token { kind: TokenKind::End, text: "", start: text.trim_end().len() });
    Ok(tokens)
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn word_length(text: &str) -> usize {
    text.find(|c| !is_word_char(c)).unwrap_or(text.len())
}

fn number_length(text: &str) -> usize {
    let mut length = word_length(text);
    loop {
        let joins = match (&text.as_bytes()[..length], &text.as_bytes()[length..]) {
            ([.., b'0'..=b'9'], [b'.', b'0'..=b'9', ..]) => true,
            ([.., b'0'..=b'9', b'e' | b'E'], [b'-' | b'+', b'0'..=b'9', ..]) => true,
            // Rust's `2.`
            ([.., b'0'..=b'9'], [b'.', b')' | b',' | b' ', ..]) => return length + 1,
            _ => false,
        };
        if !joins {
            return length;
        }
        length += 1 + word_length(&text[length + 1..]);
    }
}

fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    let (_, quote) = bytes.next()?;
    while let Some((at, byte)) = bytes.next() {
        if byte == quote {
            return Some(at + 1);
        }
        if byte == b'\\' {
            bytes.next();
        }
    }
    None
}

fn check_brackets(tokens: &[Token<'_>]) -> Result<(), Diagnostic> {
    let closer = |open: &Token<'_>| match open.text {
        "(" => ")",
        "[" => "]",
        _ => "}",
    };
    let unclosed = |open: &Token<'_>| {
        let message = format!("this `{}` is never closed", open.text);
        Diagnostic::new(open.span(), message, format!("add a `{}`", closer(open)))
    };
    let mut open = Vec::new();
    for token in tokens {
        match token.text {
            "(" | "[" | "{" => open.push(token),
            ")" | "]" | "}" => match open.pop() {
                Some(last) if closer(last) == token.text => {}
                Some(last) => return Err(unclosed(last)),
                None => {
                    let message = format!("this `{}` closes nothing", token.text);
                    return Err(Diagnostic::new(token.span(), message, "remove it"));
                }
            },
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |last| Err(unclosed(last)))
}

/// The text of a `Quoted` token, with Rust's escapes. `None` if one of them is not valid.
pub(super) fn unquote(token: &str) -> Option<String> {
    let mut rest = &token[1..token.len() - 1];
    let mut text = String::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let mut chars = escape.chars();
        let code = chars.next()?;
        rest = chars.as_str();
        text.push(match code {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            '0' => '\0',
            '\\' | '"' | '\'' => code,
            'u' => {
                let (digits, tail) = rest.strip_prefix('{')?.split_once('}')?;
                rest = tail;
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
            }
            _ => return None,
        });
    }
    text.push_str(rest);
    Some(text)
}
