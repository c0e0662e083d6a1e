//! Tokens to a tree. After a fault the parser skips to the end of the argument or operand that it
//! is in, so that independent faults are all found and none causes another.

mod chain;
mod condition;
mod scalar;
mod test;

use super::{
    Diagnostic, Span,
    ast::{Condition, ConditionKind, Expr, ExprKind, Hole},
    lexer::{Token, TokenKind, tokenize},
    lower,
};
use crate::{
    Fault,
    model::{MAX_DEPTH, MAX_NODES},
};

/// What a text is expected to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A policy.
    Policy,
    /// `named(…)`.
    Rule,
    /// Either.
    PolicyOrRule,
}

/// Whether `{}` may stand for a Rust expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holes {
    /// It may: the text was rendered from a macro's tokens.
    Allowed,
    /// It is a fault.
    Refused,
}

/// Parses a policy or rule, and lists its faults in order.
pub fn parse_policy(text: &str, goal: Goal, holes: Holes) -> (Expr, Vec<Diagnostic>) {
    let (expr, faults) = parse(text, holes, |parser| {
        let expr = parser.expr(goal)?;
        if parser.expect_end("join words with `.`, as in `periodic(1s).max_retries(3)`").is_err() {
            // What was not read may well hold the policy's limit.
            let Expr { span, depth, .. } = expr;
            return Ok(Expr { span, depth, kind: ExprKind::Invalid(Some(Box::new(expr))) });
        }
        let validity = if expr.is_rule() {
            lower::rule(&expr).map(|rule| rule.validate())
        } else {
            lower::policy(&expr).map(|policy| policy.validate())
        };
        parser.enforce_limits(expr.span, validity)?;
        Ok(expr)
    });
    let invalid = Expr { span: Span::default(), kind: ExprKind::Invalid(None), depth: 0 };
    (expr.unwrap_or(invalid), faults)
}

/// Parses a predicate, and lists its faults in order.
pub fn parse_condition(text: &str) -> (Condition, Vec<Diagnostic>) {
    let (condition, faults) = parse(text, Holes::Refused, |parser| {
        let condition = parser.condition()?;
        parser.expect_end("join tests with `&&` or `||`")?;
        let validity = lower::predicate(&condition).map(|predicate| predicate.validate());
        parser.enforce_limits(condition.span, validity)?;
        Ok(condition)
    });
    let invalid = Condition { span: Span::default(), kind: ConditionKind::Invalid };
    (condition.unwrap_or(invalid), faults)
}

fn parse<T>(
    text: &str,
    holes: Holes,
    whole: impl FnOnce(&mut Parser<'_>) -> Parsed<T>,
) -> (Option<T>, Vec<Diagnostic>) {
    let tokens = match tokenize(text) {
        Ok(tokens) => tokens,
        Err(fault) => return (None, vec![fault]),
    };
    let mut parser = Parser {
        text,
        tokens,
        at: 0,
        holes,
        holes_seen: 0,
        nesting: 0,
        nodes: 0,
        past_limit: false,
        faults: Vec::new(),
    };
    let tree = whole(&mut parser).ok().filter(|_| !parser.past_limit);
    parser.faults.sort_by_key(|fault| fault.span.start);
    (tree, parser.faults)
}

/// A fault has been recorded, and the caller must recover.
struct Reported;

type Parsed<T> = Result<T, Reported>;

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    at: usize,
    holes: Holes,
    holes_seen: usize,
    nesting: u32,
    nodes: u32,
    past_limit: bool,
    faults: Vec<Diagnostic>,
}

/// The exact limits are the builders' to judge. These only bound the parser's own work and stack,
/// and leave room for brackets and words that make no node.
const MAX_NESTING: u32 = 2 * MAX_DEPTH + 4;
const MAX_PARTS: u32 = 2 * MAX_NODES;

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.peek_ahead(0)
    }

    fn peek_ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.kind != TokenKind::End);
        self.holes_seen += usize::from(token.text == "{");
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        if found {
            self.next();
        }
        found
    }

    /// From `start` to the end of the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span())
    }

    fn report(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Reported {
        if !self.past_limit {
            Diagnostic::new(span, message, help).report(&mut self.faults);
        }
        Reported
    }

    fn expected(&mut self, what: &str, help: impl Into<String>) -> Reported {
        let found = self.peek();
        self.report(found.span(), format!("expected {what}, found {}", found.describe()), help)
    }

    fn expect(&mut self, symbol: &str, help: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"), help)) }
    }

    fn expect_end(&mut self, help: &str) -> Parsed<()> {
        if self.holes == Holes::Allowed {
            // rustfmt may leave a comma after a macro's last argument.
            self.eat(",");
        }
        let extra = self.peek();
        if extra.kind == TokenKind::End {
            return Ok(());
        }
        Err(self.report(extra.span(), format!("unexpected {}", extra.describe()), help))
    }

    /// Skips to one of `stops` at this level, or to the bracket that closes it.
    fn skip_to(&mut self, stops: &[&str]) {
        let mut depth = 0_usize;
        loop {
            match self.peek().text {
                "" => return,
                ")" | "]" | "}" if depth == 0 => return,
                text if depth == 0 && stops.contains(&text) => return,
                ")" | "]" | "}" => depth -= 1,
                "(" | "[" | "{" => depth += 1,
                _ => {}
            }
            self.next();
        }
    }

    /// Runs `inside` after the opening bracket that comes next, and always ends past its partner.
    fn bracketed<T>(
        &mut self,
        help: &str,
        inside: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let closer = if self.next().text == "[" { "]" } else { ")" };
        let parsed = self.nested(inside).and_then(|value| {
            self.eat(",");
            self.expect(closer, help).map(|()| value)
        });
        if parsed.is_err() {
            self.skip_to(&[]);
            self.next();
        }
        parsed
    }

    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting >= MAX_NESTING {
            return Err(self.refuse(self.peek().span(), Fault::TooDeep));
        }
        self.nesting += 1;
        let parsed = inside(self);
        self.nesting -= 1;
        parsed
    }

    fn count_node(&mut self) -> Parsed<()> {
        self.nodes += 1;
        if self.nodes > MAX_PARTS {
            return Err(self.refuse(self.peek().span(), Fault::TooManyNodes));
        }
        Ok(())
    }

    /// Reports a limit, and ends the parse.
    fn refuse(&mut self, span: Span, limit: Fault) -> Reported {
        self.report(span, limit.message(), "simplify it, or split it into several rules");
        self.past_limit = true;
        self.at = self.tokens.len() - 1;
        Reported
    }

    /// Every other fault has been reported at its own place, and left the tree without a value.
    fn enforce_limits(&mut self, span: Span, validity: Option<Result<(), Fault>>) -> Parsed<()> {
        match validity {
            Some(Err(limit)) => Err(self.refuse(span, limit)),
            _ => Ok(()),
        }
    }

    /// Takes a `{…}` if one comes next.
    fn hole(&mut self) -> Parsed<Option<Hole>> {
        let (open, index) = (self.peek().span(), self.holes_seen);
        if !self.eat("{") {
            return Ok(None);
        }
        self.skip_to(&[]);
        self.next();
        match self.holes {
            Holes::Allowed => Ok(Some(index)),
            Holes::Refused => Err(self.report(
                self.since(open),
                "`{…}` stands for a Rust expression only in `retry_policy!`",
                "write the value out, or in Rust code use `retry_policy!(…)` in place of the string",
            )),
        }
    }
}
