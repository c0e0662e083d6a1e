//! Chains of words: `base(…).combinator(…)…` and `named(…).option(…)…`.

use super::{Goal, MAX_NESTING, Parsed, Parser, Reported};
use crate::{
    Fault, Policy,
    syntax::{
        Role, Span, Word,
        ast::{Arg, Expr, ExprKind, WordCall},
        lexer::{Token, TokenKind},
        lower, print,
        words::Param,
    },
};

const EXAMPLE: &str = "`exponential(200ms).max_retries(5)`";

impl Parser<'_> {
    pub(super) fn expr(&mut self, goal: Goal) -> Parsed<Expr> {
        let start = self.peek().span();
        let mut expr = self.head(goal)?;
        // After a faulty head, it is not known which words may follow.
        let follows = match &expr.kind {
            ExprKind::Invalid(_) => None,
            _ if expr.is_rule() => Some(Role::RuleOption),
            _ => Some(Role::Combinator),
        };
        while self.eat(".") {
            if self.peek().kind != TokenKind::Word {
                return Err(self.expected("a word after `.`", "add one, such as `.max_retries(5)`"));
            }
            let name = self.next();
            let word = self.follower(name, follows, &expr);
            expr = self.call(name, word, Some(expr), start)?;
        }
        Ok(expr)
    }

    fn head(&mut self, goal: Goal) -> Parsed<Expr> {
        let name = self.peek();
        if goal != Goal::Rule
            && let Some(hole) = self.hole()?
        {
            return Ok(Expr {
                span: self.since(name.span()),
                kind: ExprKind::Hole(hole),
                depth: 1,
            });
        }
        if name.kind != TokenKind::Word {
            return Err(match goal {
                Goal::Rule => self.expected("a rule", format!("write `{}`", Word::Named.example())),
                _ if name.kind == TokenKind::Quoted => {
                    self.expected("a policy", "write the policy without quotes")
                }
                _ => self.expected("a policy", format!("write one such as {EXAMPLE}")),
            });
        }
        self.next();
        if self.peek().text == "::" {
            let help = format!("write the words alone, as in {EXAMPLE}");
            return Err(self.report(
                name.span().to(self.peek().span()),
                "a policy has no paths",
                help,
            ));
        }
        let word = self.starter(name, goal);
        self.call(name, word, None, name.span())
    }

    fn starter(&mut self, name: Token<'_>, goal: Goal) -> Parsed<Word> {
        let word = self.known_word(name, Role::Base)?;
        let (message, help) = match (word.role(), goal) {
            (Role::Base, Goal::Rule) => (
                "expected a rule, found a policy".into(),
                "give it a name: `named(\"api\", …)`".into(),
            ),
            (Role::Rule, Goal::Policy) => (
                "expected a policy, found a rule".into(),
                "remove `named(…)` and keep the policy inside it".into(),
            ),
            (Role::Base | Role::Rule, _) => return Ok(word),
            (role, _) => {
                let left =
                    if role == Role::Combinator { "exponential(200ms)" } else { "named(…)" };
                (
                    format!("`{}` needs something to its left", word.name()),
                    format!("write `{left}{}`", word.example()),
                )
            }
        };
        Err(self.report(name.span(), message, help))
    }

    fn follower(&mut self, name: Token<'_>, follows: Option<Role>, left: &Expr) -> Parsed<Word> {
        let word = self.known_word(name, follows.unwrap_or(Role::Combinator))?;
        let text = word.name();
        let (message, help) = match (word.role(), follows) {
            (Role::Base | Role::Rule, _) => (
                format!("`{text}` cannot follow a `.`"),
                match word.role() {
                    Role::Base => format!("to run it afterwards, write `.and_then({text}(…))`"),
                    _ => format!("put the policy inside it: `{}`", word.example()),
                },
            ),
            (Role::RuleOption, Some(Role::Combinator)) => (
                format!("`{text}` belongs to a rule, and this is a policy"),
                match word {
                    Word::AppliesWhen => {
                        "use `.only_when(…)`, or wrap the policy in `named(\"name\", …)`"
                    }
                    _ => "wrap the policy in `named(\"name\", …)`",
                }
                .into(),
            ),
            (Role::Combinator, Some(Role::RuleOption)) => (
                format!("`{text}` belongs to a policy, and this is a rule"),
                format!("move it inside: `named(\"name\", ….{text}(…))`"),
            ),
            (Role::RuleOption, _) if left.chain().any(|call| call.word == word) => {
                (format!("`{text}` is given twice"), "keep one of them".into())
            }
            _ => return Ok(word),
        };
        Err(self.report(name.span(), message, help))
    }

    fn known_word(&mut self, name: Token<'_>, role: Role) -> Parsed<Word> {
        Word::named(name.text).ok_or_else(|| {
            let message = format!("unknown word {}", name.describe());
            self.report(name.span(), message, Word::help_for(name.text, role))
        })
    }

    /// Reads the arguments of `word`. A faulty call still gives a node, so that the chain goes on.
    fn call(
        &mut self,
        name: Token<'_>,
        word: Parsed<Word>,
        receiver: Option<Expr>,
        start: Span,
    ) -> Parsed<Expr> {
        self.count_node()?;
        let has_brackets = self.peek().text == "(";
        let call = match word {
            Ok(word) if has_brackets => {
                let help = format!("write it as in `{}`", word.example());
                self.bracketed(&help, |parser| parser.args(word, name.span()))
                    .map(|args| (word, args))
            }
            Ok(word) => Err(self.report(
                name.span(),
                format!("`{}` needs brackets", word.name()),
                format!("write `{}`", word.example()),
            )),
            Err(_) if has_brackets => self.bracketed("", |_| Err(Reported)),
            Err(reported) if receiver.is_none() => return Err(reported),
            Err(reported) => Err(reported),
        };

        let receiver = receiver.map(Box::new);
        let mut depth = receiver.as_ref().map_or(0, |receiver| receiver.depth);
        let kind = match call {
            Ok((word, args)) => {
                if let Some(Arg::Policy(inner)) = args.last() {
                    depth = depth.max(inner.depth);
                }
                ExprKind::Call(WordCall { word, span: self.since(name.span()), receiver, args })
            }
            Err(Reported) => ExprKind::Invalid(receiver),
        };
        if depth >= MAX_NESTING {
            return Err(self.refuse(name.span(), Fault::TooDeep));
        }
        Ok(Expr { span: self.since(start), kind, depth: depth + 1 })
    }

    fn args(&mut self, word: Word, name: Span) -> Parsed<Vec<Arg>> {
        let first = self.peek().span();
        let mut last = first;
        let mut args = Vec::with_capacity(word.params().len());
        for &param in word.params() {
            let separated = args.is_empty() || self.eat(",");
            if self.peek().text == ")" {
                // The faulty argument may have been meant as this one.
                if let Some(Arg::Invalid) = args.last() {
                    return Err(Reported);
                }
                if (word, param) != (Word::Exponential, Param::Factor) {
                    return Err(self.wrong_count(word, name.to(self.peek().span())));
                }
                args.push(Arg::Number(2.0));
                break;
            }
            if !separated {
                return Err(self.expected("`,`", format!("write it as in `{}`", word.example())));
            }
            last = self.peek().span();
            args.push(self.arg(param).unwrap_or_else(|Reported| {
                // What follows a list without its brackets is the rest of that list.
                self.skip_to(if param == Param::Durations { &[] } else { &[","] });
                Arg::Invalid
            }));
            last = self.since(last);
        }
        if (args.is_empty() || self.eat(",")) && self.peek().text != ")" {
            let extra = self.peek().span();
            self.skip_to(&[]);
            return Err(self.wrong_count(word, self.since(extra)));
        }
        self.check_scalars(word, &args, first, last)?;
        Ok(args)
    }

    fn arg(&mut self, param: Param) -> Parsed<Arg> {
        match param {
            Param::Policy => self.expr(Goal::Policy).map(Arg::Policy),
            Param::Predicate => self.condition().map(Arg::Predicate),
            _ => self.scalar(param),
        }
    }

    fn wrong_count(&mut self, word: Word, span: Span) -> Reported {
        let takes = match word.params() {
            [] => "no arguments",
            [Param::Duration] => "one duration",
            [Param::Duration, Param::Factor] => "a duration and an optional factor",
            [Param::Duration, Param::Duration, _] => "two durations and a factor",
            [Param::Duration, _, _] => "a duration and two factors",
            [Param::Duration, _] => "two durations",
            [Param::Durations] => "one list of durations",
            [Param::Fraction, _] => "two fractions",
            [Param::Count] => "one whole number",
            [Param::Fraction] => "one fraction",
            [Param::Predicate] => "one predicate",
            [Param::Name, _] => "a name and a policy",
            _ => "one policy",
        };
        let message = format!("`{}` takes {takes}", word.name());
        self.report(span, message, format!("write it as in `{}`", word.example()))
    }

    /// Asks the builder whether it accepts these numbers, so that there is one judge of them.
    fn check_scalars(&mut self, word: Word, args: &[Arg], first: Span, last: Span) -> Parsed<()> {
        if matches!(args.last(), Some(Arg::Policy(_) | Arg::Predicate(_))) {
            return Ok(());
        }
        let Some(Err(fault)) = lower::apply(word, Policy::never(), args).map(|it| it.validate())
        else {
            return Ok(());
        };
        let (span, help) = match (fault, args) {
            (Fault::ClampOrder | Fault::CapOrder, &[Arg::Duration(long), Arg::Duration(short)]) => {
                let [long, short] = [long, short].map(crate::model::nanos).map(print::wait);
                let dot = if word.role() == Role::Base { "" } else { "." };
                let mended = format!("{dot}{}({short}, {long})", word.name());
                (first.to(last), format!("put the shorter first: `{mended}`"))
            }
            (Fault::CapOrder, _) => (first.to(last), "put the shorter duration first".into()),
            (Fault::NoGrowth, _) => (last, "with `2`, a wait is at most twice the last".into()),
            (Fault::ZeroBase, _) => (first, "start from a short wait, such as `100ms`".into()),
            (Fault::Factor, _) => {
                (last, "each wait is the last one times the factor: `2` doubles it".into())
            }
            (Fault::FactorRange, _) => (
                first.to(last),
                "give the least and the most that a wait grows by, such as `1.5, 2.5`".into(),
            ),
            (Fault::Jitter | Fault::JitterOrder, [_, _]) => (
                first.to(last),
                "give the least and the most of each wait: `80%, 120%` is 20% either way".into(),
            ),
            (Fault::Jitter, _) => {
                (last, "jitter lengthens a wait by up to this share: write `15%` or `0.15`".into())
            }
            (limit, _) => return Err(self.refuse(first, limit)),
        };
        Err(self.report(span, fault.message(), help))
    }
}
