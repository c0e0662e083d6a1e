//! Tests of one property: `p == v`, `p in […]`, `p.starts_with(…)`, `exists(p)`.

use super::{Parsed, Parser, Reported, condition::join};
use crate::{
    Fault, Prop, Value,
    model::{Builtin, Comparison, Junction, Pattern},
    syntax::{
        Span,
        ast::{CheckExpr, Condition, ConditionKind, Operand, Subject},
        diagnostic::abridge,
        lexer::TokenKind,
        nearest,
        print::holds_text,
    },
};

impl Parser<'_> {
    pub(super) fn test(&mut self) -> Parsed<ConditionKind> {
        if self.peek().text == "exists" && self.peek_ahead(1).text == "(" {
            self.next();
            let subject = self.bracketed("`exists` takes one property", Self::subject)?;
            return Ok(ConditionKind::Test(subject, CheckExpr::Exists));
        }
        let subject = self.subject()?;
        let operator = self.peek();
        if let Some(comparison) =
            Comparison::ALL.into_iter().find(|it| it.symbol() == operator.text)
        {
            self.next();
            let operand = self.value(reads_numbers_as_text(&subject))?;
            return Ok(ConditionKind::Test(subject, CheckExpr::Compare(comparison, operand)));
        }
        if self.eat("in") {
            return self.set(subject);
        }
        if self.eat(".") {
            return self.method(subject);
        }
        Err(self.missing_operator(&subject))
    }

    fn missing_operator(&mut self, subject: &Subject) -> Reported {
        let name = abridge(&self.text[subject.span.range()], 40);
        if let Some(word) = nearest(&name, ["transient", "true", "false", "exists"]) {
            let help = match word {
                "exists" => "write `exists(property)`".into(),
                _ => format!("did you mean `{word}`?"),
            };
            return self.report(subject.span, format!("unknown predicate `{name}`"), help);
        }
        match self.peek().text {
            "=" => self.report(self.peek().span(), "`=` does not compare", "write `==`"),
            "not" | "!" => {
                self.expected("a comparison", format!("to negate, write `!({name} in […])`"))
            }
            _ => self.report(
                subject.span,
                format!("`{name}` is not a test by itself"),
                format!(
                    "compare it, as in `{name} == …` or `{name} in […]`, or write `exists({name})`"
                ),
            ),
        }
    }

    fn subject(&mut self) -> Parsed<Subject> {
        let start = self.peek();
        if start.kind != TokenKind::Word {
            return Err(
                self.expected("a property", "write `status_code`, say, or `prop(\"name\")`")
            );
        }
        let bare = !(start.text == "prop" && self.peek_ahead(1).text == "(");
        let prop = if bare {
            let name = self.text()?;
            Builtin::spelt(&name).map_or_else(|| Prop::new(name), Prop::from)
        } else {
            self.next();
            Prop::new(self.bracketed("`prop` takes one name", Self::name)?)
        };
        Ok(Subject { span: self.since(start.span()), prop, bare })
    }

    /// The builder's methods, which the text accepts as well.
    fn method(&mut self, subject: Subject) -> Parsed<ConditionKind> {
        let name = self.peek();
        let pattern = Pattern::ALL.into_iter().find(|it| it.word() == name.text);
        let comparison = Comparison::ALL.into_iter().find(|it| it.word() == name.text);
        if pattern.is_none() && comparison.is_none() && !matches!(name.text, "exists" | "one_of") {
            let help = match nearest(name.text, Pattern::ALL.map(Pattern::word)) {
                Some(word) => format!("did you mean `{word}`?"),
                None => "the text tests are `starts_with`, `contains` and `matches_glob`".into(),
            };
            return Err(self.expected("a test", help));
        }
        self.next();
        if self.peek().text != "(" {
            return Err(self.expected("`(`", format!("write `.{}(…)`", name.text)));
        }
        self.bracketed("remove the extra argument", |parser| {
            let check = match (pattern, comparison) {
                (Some(pattern), _) => CheckExpr::Text(pattern, parser.pattern(pattern)?),
                (_, Some(comparison)) => {
                    CheckExpr::Compare(comparison, parser.value(reads_numbers_as_text(&subject))?)
                }
                _ if name.text == "one_of" => return parser.set(subject),
                _ => CheckExpr::Exists,
            };
            Ok(ConditionKind::Test(subject, check))
        })
    }

    fn pattern(&mut self, pattern: Pattern) -> Parsed<Operand> {
        let mut operand = self.value(true)?;
        if let Ok(Value::Boolean(flag)) = operand.value {
            operand.value = Ok(flag.to_string().into());
        }
        match &operand.value {
            Ok(Value::Text(glob))
                if pattern == Pattern::Glob && !crate::model::glob::is_quick(glob) =>
            {
                Err(self.report(operand.span, Fault::Glob.message(), crate::model::glob::ADVICE))
            }
            _ => Ok(operand),
        }
    }

    /// Golem has no ranges, so `p in [1, 5..=9]` becomes `p in [1] || p >= 5 && p <= 9`.
    fn set(&mut self, subject: Subject) -> Parsed<ConditionKind> {
        if let Some(hole) = self.hole()? {
            return Ok(ConditionKind::Test(subject, CheckExpr::OneOfHole(hole)));
        }
        let open = self.peek();
        if open.text != "[" {
            return Err(
                self.expected("a set", "put the values in square brackets: `[429, 500..=599]`")
            );
        }
        let (mut members, mut parts) = (Vec::new(), Vec::new());
        self.bracketed("separate the values with `,`", |parser| {
            while parser.peek().text != "]" {
                let member = parser.value(reads_numbers_as_text(&subject))?;
                match parser.peek().text {
                    ".." | "..=" => parts.push(parser.range(&subject, member)?),
                    _ => members.push(member),
                }
                if !parser.eat(",") {
                    break;
                }
            }
            Ok(())
        })?;
        let span = self.since(subject.span);
        if !members.is_empty() {
            let kind = ConditionKind::Test(subject, CheckExpr::OneOf(members));
            parts.insert(0, Condition { span, kind });
        }
        if parts.is_empty() {
            let help = "list at least one value, or remove the test";
            return Err(self.report(self.since(open.span()), Fault::EmptySet.message(), help));
        }
        Ok(join(Junction::Or, parts, span).kind)
    }

    fn range(&mut self, subject: &Subject, low: Operand) -> Parsed<Condition> {
        self.count_node()?;
        let inclusive = self.next().text == "..=";
        let high = self.value(reads_numbers_as_text(subject))?;
        let span = low.span.to(high.span);
        match (&low.value, &high.value) {
            (Ok(Value::Integer(from)), Ok(Value::Integer(to)))
                if from > to || from == to && !inclusive =>
            {
                let help = "put the lower end first; `..=` includes the upper one";
                return Err(self.report(span, "this range is empty", help));
            }
            (Ok(Value::Integer(_)) | Err(_), Ok(Value::Integer(_)) | Err(_)) => {}
            _ => {
                let help = "list the values, or use `.starts_with(…)`";
                return Err(self.report(span, "a range works with integers, not with text", help));
            }
        }
        let bound = |comparison, operand| Condition {
            span,
            kind: ConditionKind::Test(subject.clone(), CheckExpr::Compare(comparison, operand)),
        };
        let below = if inclusive { Comparison::Lte } else { Comparison::Lt };
        Ok(join(Junction::And, vec![bound(Comparison::Gte, low), bound(below, high)], span))
    }

    fn value(&mut self, numbers_are_text: bool) -> Parsed<Operand> {
        let start = self.peek().span();
        if let Some(hole) = self.hole()? {
            return Ok(Operand { span: self.since(start), value: Err(hole), bare: false });
        }
        let negative = self.peek_ahead(1).kind == TokenKind::Number && self.eat("-");
        let kind = self.peek().kind;
        if matches!(kind, TokenKind::Symbol | TokenKind::End) {
            let help = "write a number, a word, or text in quotes such as `\"/admin\"`";
            return Err(self.expected("a value", help));
        }
        let text = format!("{}{}", if negative { "-" } else { "" }, self.text()?);
        let span = self.since(start);
        if kind != TokenKind::Quoted && matches!(self.peek().text, "." | "/" | ":" | "::" | "*") {
            self.skip_to(&["&&", "||", ","]);
            let span = self.since(start);
            let whole = abridge(&self.text[span.range()], 40).replace(' ', "");
            return Err(self.report(
                span,
                "this text needs quotes",
                format!("write `\"{whole}\"`"),
            ));
        }
        let value = match (kind, text.as_str()) {
            (TokenKind::Word, "true") => Value::Boolean(true),
            (TokenKind::Word, "false") => Value::Boolean(false),
            (TokenKind::Number, _) if !numbers_are_text => self.integer(text, span)?,
            _ => text.into(),
        };
        Ok(Operand { span, value: Ok(value), bare: kind != TokenKind::Quoted })
    }

    /// What only starts with a digit, such as `40P01`, is text.
    fn integer(&mut self, text: String, span: Span) -> Parsed<Value<'static>> {
        let digits = text.replace('_', "");
        if let Ok(number) = digits.parse() {
            return Ok(Value::Integer(number));
        }
        let shown = abridge(&text, 40);
        let problem = match digits.trim_start_matches('-') {
            digits if digits.bytes().all(|byte| byte.is_ascii_digit()) => "does not fit in an i64",
            digits if digits.contains('.') && digits.parse::<f64>().is_ok() => {
                "is not a whole number"
            }
            _ => return Ok(text.into()),
        };
        let help = format!("to compare it as text, write `\"{shown}\"`");
        Err(self.report(span, format!("`{shown}` {problem}"), help))
    }
}

fn reads_numbers_as_text(subject: &Subject) -> bool {
    subject.bare && holds_text(&subject.prop)
}
