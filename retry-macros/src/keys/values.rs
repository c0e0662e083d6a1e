//! The kinds of value that a key can take, and a reader for each.

use super::{Callback, Step, Value, parse::Written};
use crate::{awaits::awaits, errors::Errors};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote_spanned};
use semantic_retry_core::syntax::{
    Diagnostic, Goal, Holes, ast, parse_condition, parse_duration, parse_policy,
};
use std::time::Duration;
use syn::{Expr, ExprLit, Lit, LitStr, spanned::Spanned};

/// A string in the policy syntax. Its faults are reported when the keys are checked, together with
/// findings that depend on other keys.
pub struct Quoted<T> {
    pub string: LitStr,
    pub tree: T,
    pub faults: Vec<Diagnostic>,
}

pub enum PolicySource {
    Literal(Quoted<ast::Expr>),
    /// The path of a `static`.
    Path(TokenStream),
    /// Any other expression, which is evaluated once in each call.
    Value(TokenStream),
}

impl PolicySource {
    /// `&PATH`, placed so that a type error points at the path.
    pub fn reference(&self) -> Option<TokenStream> {
        if let Self::Path(path) = self { Some(quote_spanned!(path.span()=> &#path)) } else { None }
    }
}

pub enum DurationValue {
    Literal(Duration),
    /// The path of a `const` or a `static`.
    Constant(TokenStream),
    /// Any other expression, which is evaluated once in each call.
    Computed(TokenStream),
}

const UNQUOTED: &str = "write it without quotes";

/// One key that is being read. Each reader returns `None` only after it has reported an error.
pub struct KeyInput<'a> {
    pub name: &'a Ident,
    pub example: &'static str,
    pub errors: &'a mut Errors,
}

impl KeyInput<'_> {
    pub fn flag(&mut self, written: Written) -> Option<()> {
        if let Written::Nothing = written { Some(()) } else { self.misshapen("no value") }
    }

    pub fn names(&mut self, written: Written) -> Option<Vec<Ident>> {
        let Written::Names(names) = written else {
            return self.misshapen("the names of arguments, in brackets");
        };
        // Under `#[async_trait]` each `self` in the keys has been renamed, for the sake of the code.
        let written =
            |name: Ident| if name == "__self" { Ident::new("self", name.span()) } else { name };
        Some(names.into_iter().map(written).collect())
    }

    pub fn path(&mut self, written: Written) -> Option<TokenStream> {
        self.code(written, "a path", UNQUOTED).map(ToTokens::into_token_stream)
    }

    pub fn value(&mut self, written: Written) -> Option<Value> {
        let help = format!("write `{}{}`", self.name, self.example);
        self.code(written, "an expression that is not a literal", &help).map(|it| Value::new(&it))
    }

    pub fn function(&mut self, written: Written) -> Option<Callback> {
        let help = format!("write `{}{}`", self.name, self.example);
        self.callback(written, &help)
    }

    pub fn error_test(&mut self, written: Written) -> Option<Callback> {
        let help = "write it without quotes; to test properties, use `.only_when(…)` in the policy";
        self.callback(written, help)
    }

    fn callback(&mut self, written: Written, help: &str) -> Option<Callback> {
        match self.code(written, "a function or a closure", help)? {
            Expr::Closure(closure)
                if closure.asyncness.is_some() || awaits(closure.body.to_token_stream()) =>
            {
                self.refuse(
                    &closure,
                    "a closure that does not await",
                    "to await between attempts, use `before_retry`",
                )
            }
            code => Some(Callback::new(code)),
        }
    }

    pub fn step(&mut self, written: Written) -> Option<Step> {
        let code = self.code(written, "the code to run", UNQUOTED)?;
        let help = "write `|error| …`, or only the code";
        let place = code.to_token_stream();
        Step::new(code).or_else(|| self.refuse(&place, "one argument at most", help))
    }

    pub fn variable(&mut self, written: Written) -> Option<Ident> {
        match self.expr(written)? {
            Expr::Path(path) if path.path.get_ident().is_some() => path.path.get_ident().cloned(),
            other => {
                let help = "write `attempt = n`, and use `n` in the body; a limit is a word of the \
                    policy: `.max_retries(5)`";
                self.refuse(&other, "a name for the attempt's number", help)
            }
        }
    }

    pub fn rule_name(&mut self, written: Written) -> Option<LitStr> {
        let string = self.string(written)?;
        if string.value().is_empty() {
            self.errors.add(&string, "the name is empty", "write one between the quotes");
            return None;
        }
        Some(string)
    }

    pub fn priority(&mut self, written: Written) -> Option<TokenStream> {
        let expr = self.expr(written)?;
        match &expr {
            Expr::Lit(ExprLit { lit: Lit::Int(int), .. }) if int.base10_parse::<u32>().is_ok() => {}
            Expr::Lit(_) | Expr::Unary(_) => {
                let takes = format!("a whole number from 0 to {}", u32::MAX);
                return self.refuse(&expr, &takes, "write `priority = 10`");
            }
            _ => {}
        }
        Some(expr.into_token_stream())
    }

    pub fn policy(&mut self, written: Written) -> Option<PolicySource> {
        match self.expr(written)? {
            Expr::Lit(ExprLit { lit: Lit::Str(string), .. }) => {
                let (tree, faults) = parse_policy(&string.value(), Goal::Policy, Holes::Refused);
                Some(PolicySource::Literal(Quoted { string, tree, faults }))
            }
            constant if names_constant(&constant) => {
                Some(PolicySource::Path(constant.into_token_stream()))
            }
            other if matches!(other, Expr::Lit(_)) || is_unquoted_policy(&other) => {
                let help = "put the policy in quotes: `policy = \"…\"`";
                self.refuse(&other, "a string, or an expression that gives a `Policy`", help)
            }
            value => Some(PolicySource::Value(value.into_token_stream())),
        }
    }

    pub fn condition(&mut self, written: Written) -> Option<Quoted<ast::Condition>> {
        let string = self.string(written)?;
        let (tree, faults) = parse_condition(&string.value());
        Some(Quoted { string, tree, faults })
    }

    pub fn duration(&mut self, written: Written) -> Option<DurationValue> {
        self.read_duration(written, true)
    }

    pub fn nonzero_duration(&mut self, written: Written) -> Option<DurationValue> {
        self.read_duration(written, false)
    }

    fn read_duration(&mut self, written: Written, allows_zero: bool) -> Option<DurationValue> {
        match &self.expr(written)? {
            Expr::Lit(ExprLit { lit: Lit::Str(string), .. }) => {
                match parse_duration(&string.value()) {
                    Ok(Duration::ZERO) if !allows_zero => {
                        let message = format!("a `{}` of zero applies to every attempt", self.name);
                        self.errors.add(string, &message, "raise it, or remove the key");
                    }
                    Ok(duration) => return Some(DurationValue::Literal(duration)),
                    Err(fault) => self.errors.add(string, &fault.message, &fault.help),
                }
                None
            }
            Expr::Lit(ExprLit { lit, .. }) => {
                let unit = if lit.suffix().is_empty() { "s" } else { "" };
                let help = format!("write `{} = \"{}{unit}\"`", self.name, lit.to_token_stream());
                self.refuse(lit, "a duration in quotes, with its unit", &help)
            }
            path if names_constant(path) => Some(DurationValue::Constant(path.to_token_stream())),
            value => Some(DurationValue::Computed(value.to_token_stream())),
        }
    }

    /// Any expression but a literal.
    fn code(&mut self, written: Written, takes: &str, help: &str) -> Option<Expr> {
        match self.expr(written)? {
            Expr::Lit(literal) => self.refuse(&literal, takes, help),
            code => Some(code),
        }
    }

    fn expr(&mut self, written: Written) -> Option<Expr> {
        ungrouped(written).or_else(|| self.misshapen("a value"))
    }

    fn string(&mut self, written: Written) -> Option<LitStr> {
        match ungrouped(written) {
            Some(Expr::Lit(ExprLit { lit: Lit::Str(string), .. })) => Some(string),
            _ => self.misshapen("a string"),
        }
    }

    fn misshapen<T>(&mut self, takes: &str) -> Option<T> {
        self.refuse(self.name, takes, &format!("write `{}{}`", self.name, self.example))
    }

    fn refuse<T>(&mut self, place: &dyn ToTokens, takes: &str, help: &str) -> Option<T> {
        self.errors.add(place, &format!("`{}` takes {takes}", self.name), help);
        None
    }
}

/// The expression, without the invisible brackets that `macro_rules!` puts around a fragment.
fn ungrouped(written: Written) -> Option<Expr> {
    let Written::Expr(mut expr) = written else { return None };
    while let Expr::Group(group) = *expr {
        expr = group.expr;
    }
    Some(*expr)
}

/// Whether this is the path of a `static` or a `const`, going by its capitals.
fn names_constant(expr: &Expr) -> bool {
    let Expr::Path(path) = expr else { return false };
    let name = path.path.segments.last().map(|last| last.ident.to_string());
    name.is_some_and(|name| !name.contains(char::is_lowercase))
}

/// Whether this is in the policy syntax, as `periodic(1s).max_retries(3)` is, and is not Rust.
fn is_unquoted_policy(expr: &Expr) -> bool {
    let text = expr.to_token_stream().to_string();
    parse_policy(&text, Goal::Policy, Holes::Refused).1.is_empty()
}
