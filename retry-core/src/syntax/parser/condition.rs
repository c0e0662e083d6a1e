//! Predicates: `||`, `&&`, `!` and brackets.

use super::{Parsed, Parser, Reported};
use crate::{
    model::Junction,
    syntax::{
        Span,
        ast::{Condition, ConditionKind},
        lexer::TokenKind,
    },
};

impl Parser<'_> {
    pub(super) fn condition(&mut self) -> Parsed<Condition> {
        self.junction(Junction::Or)
    }

    fn junction(&mut self, junction: Junction) -> Parsed<Condition> {
        let start = self.peek().span();
        let mut parts = Vec::new();
        loop {
            parts.push(match junction {
                Junction::Or => self.junction(Junction::And)?,
                Junction::And => self.operand()?,
            });
            if !self.eat_operator(junction) {
                return Ok(join(junction, parts, self.since(start)));
            }
        }
    }

    /// Takes the operator, or a near miss of it with a fault.
    fn eat_operator(&mut self, junction: Junction) -> bool {
        let [symbol, near_misses @ ..] = match junction {
            Junction::And => ["&&", "&", "and", "AND"],
            Junction::Or => ["||", "|", "or", "OR"],
        };
        if near_misses.contains(&self.peek().text) {
            let found = self.next();
            let message = format!("{} does not join tests", found.describe());
            self.report(found.span(), message, format!("write `{symbol}`"));
            return true;
        }
        self.eat(symbol)
    }

    /// Fails only past a limit. Any other fault gives an `Invalid` operand.
    fn operand(&mut self) -> Parsed<Condition> {
        self.count_node()?;
        let start = self.peek().span();
        let kind = self.unary().unwrap_or_else(|Reported| {
            self.skip_to(&["&&", "||", ","]);
            ConditionKind::Invalid
        });
        Ok(Condition { span: self.since(start), kind })
    }

    fn unary(&mut self) -> Parsed<ConditionKind> {
        if let Some(hole) = self.hole()? {
            return Ok(ConditionKind::Hole(hole));
        }
        let first = self.peek();
        let is_whole_word = self.peek_ahead(1).text != "-";
        let word = match first.text {
            "(" => {
                let help = "join tests with `&&` or `||`";
                return self.bracketed(help, Self::condition).map(|inner| inner.kind);
            }
            "!" => {
                self.next();
                return self.nested(Self::operand).map(|inner| ConditionKind::Not(Box::new(inner)));
            }
            "not" if is_whole_word => {
                return Err(self.report(first.span(), "`not` does not negate a test", "write `!`"));
            }
            "true" if is_whole_word => ConditionKind::Constant(true),
            "false" if is_whole_word => ConditionKind::Constant(false),
            "transient" if is_whole_word => ConditionKind::Transient,
            _ if first.kind == TokenKind::Word => return self.test(),
            "|" => {
                let help = "test properties here, or pass the closure as the `when` option";
                let reported = self.report(first.span(), "a predicate is not a closure", help);
                self.skip_to(&[]);
                return Err(reported);
            }
            _ => {
                let help = "write one such as `transient` or `status_code == 503`";
                return Err(self.expected("a predicate", help));
            }
        };
        self.next();
        if self.peek().text == "(" {
            let message = format!("{} takes no brackets", first.describe());
            return Err(self.report(self.peek().span(), message, "remove them"));
        }
        Ok(word)
    }
}

/// Joins `parts` as the builders do: a part of the same kind gives up its own parts.
pub(super) fn join(junction: Junction, parts: Vec<Condition>, span: Span) -> Condition {
    let parts = match <[Condition; 1]>::try_from(parts) {
        Ok([only]) => return only,
        Err(parts) => parts,
    };
    let flat = parts.into_iter().flat_map(|part| match part.kind {
        ConditionKind::Join(own, parts) if own == junction => parts,
        _ => vec![part],
    });
    Condition { span, kind: ConditionKind::Join(junction, flat.collect()) }
}
