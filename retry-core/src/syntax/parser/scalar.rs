//! Arguments that are plain values: durations and their lists, numbers and text.

use super::{Parsed, Parser};
use crate::{
    Fault,
    syntax::{
        Span,
        ast::Arg,
        diagnostic::abridge,
        lexer::{TokenKind, unquote},
        parse_duration,
        words::Param,
    },
};

impl Parser<'_> {
    pub(super) fn scalar(&mut self, param: Param) -> Parsed<Arg> {
        if let Some(hole) = self.hole()? {
            return Ok(Arg::Hole(hole));
        }
        match param {
            Param::Duration => self.duration(),
            Param::Durations => self.durations(),
            Param::Count => self.count(),
            Param::Name => self.name().map(Arg::Name),
            _ => self.float(param == Param::Fraction),
        }
    }

    /// Takes a number with any minus sign, and gives its text without `_` or spaces.
    fn number(&mut self, what: &str, example: &str) -> Parsed<(String, Span)> {
        let start = self.peek().span();
        let sign = if self.eat("-") { "-" } else { "" };
        match self.peek().kind {
            TokenKind::Number => {}
            TokenKind::Quoted => return Err(self.expected(what, "remove the quotes")),
            TokenKind::Word if self.holes == super::Holes::Allowed => {
                let help = format!(
                    "write one such as {example}, or put a Rust expression in braces: `{{…}}`"
                );
                return Err(self.expected(what, help));
            }
            _ => return Err(self.expected(what, format!("write one such as {example}"))),
        }
        let digits = self.next().text.replace('_', "");
        Ok((format!("{sign}{digits}"), self.since(start)))
    }

    fn duration(&mut self) -> Parsed<Arg> {
        let (number, start) = self.number("a duration", "`200ms`")?;
        while matches!(self.peek().kind, TokenKind::Number | TokenKind::Word) {
            self.next();
        }
        let span = self.since(start);
        if number.starts_with('-') {
            return Err(self.report(span, "a duration cannot be negative", "remove the `-`"));
        }
        parse_duration(&self.text[span.range()])
            .map(Arg::Duration)
            .map_err(|fault| self.report(span, fault.message, fault.help))
    }

    fn durations(&mut self) -> Parsed<Arg> {
        let help = "list the waits in square brackets: `[1s, 5s, 30s]`";
        if self.peek().text != "[" {
            return Err(self.expected("a list of durations", help));
        }
        self.bracketed("put a `,` between the waits", |parser| {
            let mut waits = Vec::new();
            while parser.peek().text != "]" {
                parser.count_node()?;
                waits.push(parser.scalar(Param::Duration).unwrap_or_else(|_| {
                    parser.skip_to(&[","]);
                    Arg::Invalid
                }));
                if !parser.eat(",") {
                    break;
                }
            }
            Ok(Arg::List(waits))
        })
    }

    fn count(&mut self) -> Parsed<Arg> {
        let (number, span) = self.number("a whole number", "`5`")?;
        number.parse().map(Arg::Count).map_err(|_| {
            let shown = abridge(&number, 40);
            if number.bytes().all(|byte| byte.is_ascii_digit()) {
                self.report(
                    span,
                    format!("`{shown}` is too large"),
                    format!("the most is {}", u32::MAX),
                )
            } else if parse_duration(&number).is_ok() {
                let message = format!("`{shown}` is a duration, but a whole number belongs here");
                self.report(span, message, format!("to limit the time, use `.within({shown})`"))
            } else {
                let message = format!("expected a whole number, found `{shown}`");
                self.report(span, message, "write one that is zero or more, such as `5`")
            }
        })
    }

    fn float(&mut self, is_fraction: bool) -> Parsed<Arg> {
        let (what, example) = if is_fraction {
            ("a fraction", "`15%` or `0.15`")
        } else {
            ("a factor", "`2` or `1.5`")
        };
        let (number, span) = self.number(what, example)?;
        let percent = self.eat("%");
        match number.parse::<f64>() {
            Ok(value) if !percent => Ok(Arg::Number(value)),
            Ok(value) if is_fraction => Ok(Arg::Number(value / 100.0)),
            _ => {
                let span = self.since(span);
                let message =
                    format!("expected {what}, found `{}`", abridge(&self.text[span.range()], 40));
                let help = match parse_duration(&number) {
                    Ok(_) if !is_fraction && !percent => {
                        format!("to cap the wait, add `.max_delay({})`", abridge(&number, 40))
                    }
                    Ok(_) if !percent => {
                        let most = abridge(&number, 40);
                        format!(
                            "write one such as {example}; to add up to {most}, use `.add_jitter({most})`"
                        )
                    }
                    _ => format!("write one such as {example}"),
                };
                Err(self.report(span, message, help))
            }
        }
    }

    /// The name of a rule or a property.
    pub(super) fn name(&mut self) -> Parsed<String> {
        let start = self.peek().span();
        let bare_name = self.peek().kind == TokenKind::Word && self.peek_ahead(1).text != "(";
        if !bare_name && self.peek().kind != TokenKind::Quoted {
            return Err(self.expected("a name", "write one in quotes, such as `\"api\"`"));
        }
        let name = self.text()?;
        if name.is_empty() {
            return Err(self.report(
                start,
                Fault::EmptyName.message(),
                "write one between the quotes",
            ));
        }
        Ok(name)
    }

    /// Takes a quoted text, or a bare one. `word - word` joins whatever the spacing, since rustfmt
    /// adds some.
    pub(super) fn text(&mut self) -> Parsed<String> {
        let first = self.next();
        if first.kind == TokenKind::Quoted {
            return unquote(first.text).ok_or_else(|| {
                self.report(
                    first.span(),
                    "unknown escape in this text",
                    "write `\\\\` for a backslash",
                )
            });
        }
        let mut text = first.text.to_owned();
        while self.peek().text == "-"
            && matches!(self.peek_ahead(1).kind, TokenKind::Word | TokenKind::Number)
        {
            text.push_str(self.next().text);
            text.push_str(self.next().text);
        }
        Ok(text)
    }
}
