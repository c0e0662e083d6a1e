//! Turns a checked syntax tree into calls of the library's builders.
//!
//! A hole is a `{…}` of Rust code. A part without run-time holes goes through the const
//! builders, and the rest through the fluent ones. Their methods are named as the words of the
//! syntax, so a word needs no case of its own here.

use super::source::RustHole;
use crate::errors::Errors;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, quote};
use semantic_retry_core::syntax::ast::{
    Arg, CheckExpr, Condition, ConditionKind, Expr, ExprKind, Operand, Subject, WordCall,
};
use semantic_retry_core::{Value, model::Junction, syntax::Word};
use std::time::Duration;

pub struct Codegen<'a> {
    pub krate: &'a TokenStream,
    pub holes: &'a [RustHole],
}

const CHECKED: &str = "a tree with a fault is not expanded";

impl<'a> Codegen<'a> {
    /// For a tree without holes.
    pub fn new(krate: &'a TokenStream) -> Self {
        Self { krate, holes: &[] }
    }

    /// A `Policy` or a `NamedPolicy`.
    pub fn value(&self, expr: &Expr) -> TokenStream {
        let krate = self.krate;
        let at_run_time = self.varies(expr);
        match &expr.kind {
            _ if !at_run_time && expr.is_rule() => self.const_rule(expr),
            _ if !at_run_time => match self.shared_policy(expr) {
                policy if self.holes.is_empty() => quote!(const { #policy }),
                policy => quote!(const { #krate::constant::checked(#policy) }),
            },
            ExprKind::Call(call) => {
                let word = ident(call.word.name());
                let args = call.args.iter().map(|arg| match arg {
                    Arg::Policy(policy) => self.value(policy),
                    Arg::Predicate(condition) => self.predicate(condition),
                    scalar => self.scalar(scalar),
                });
                match call.receiver.as_deref().map(|receiver| self.value(receiver)) {
                    Some(receiver) => quote!((#receiver).#word(#(#args),*)),
                    None if call.word == Word::Named => {
                        quote!(#krate::NamedPolicy::named(#(#args),*))
                    }
                    None => quote!(#krate::Policy::#word(#(#args),*)),
                }
            }
            ExprKind::Hole(hole) => self.cloned(quote!(Policy), *hole),
            ExprKind::Invalid(_) => unreachable!("{CHECKED}"),
        }
    }

    /// A `Policy`, in a constant.
    pub fn const_policy(&self, expr: &Expr) -> TokenStream {
        let krate = self.krate;
        let Some(WordCall { word, receiver, args, .. }) = expr.call() else {
            return self.shared_policy(expr);
        };
        let args = args.iter().map(|arg| match arg {
            Arg::Policy(policy) => self.static_policy(policy),
            Arg::Predicate(condition) => borrowed(self.const_predicate(condition)),
            Arg::Hole(hole) if *word == Word::Waits => borrowed(self.bracketed(*hole)),
            list @ Arg::List(_) => borrowed(self.scalar(list)),
            scalar => self.scalar(scalar),
        });
        let method = ident(word.name());
        match receiver {
            None if *word == Word::Waits => quote!(#krate::constant::waits(#(#args),*)),
            None => quote!(#krate::Policy::#method(#(#args),*)),
            Some(inner) if *word == Word::Forever => {
                let inner = self.const_policy(inner);
                quote!(#inner.forever())
            }
            Some(inner) => {
                let inner = self.static_policy(inner);
                quote!(#krate::constant::wrap(#inner).#method(#(#args),*))
            }
        }
    }

    /// A `Policy` that is cheap to copy. It can also stand for a `static`, which cannot be moved.
    fn shared_policy(&self, expr: &Expr) -> TokenStream {
        let (krate, policy) = (self.krate, self.static_policy(expr));
        quote!(#krate::constant::shared(#policy))
    }

    fn static_policy(&self, expr: &Expr) -> TokenStream {
        match expr.kind {
            ExprKind::Hole(hole) => borrowed(self.bracketed(hole)),
            _ => borrowed(self.const_policy(expr)),
        }
    }

    fn const_rule(&self, expr: &Expr) -> TokenStream {
        let krate = self.krate;
        let (mut name, mut policy) = Default::default();
        let (mut priority, mut predicate) = (quote!(0), quote!(#krate::Predicate::always()));
        for call in expr.chain() {
            match &call.args[..] {
                [text, Arg::Policy(inner)] => {
                    (name, policy) = (self.scalar(text), self.shared_policy(inner))
                }
                [Arg::Predicate(condition)] => predicate = self.const_predicate(condition),
                args => priority = self.scalar(&args[0]),
            }
        }
        let mut rule = quote!(#krate::constant::Rule::new(#name, #priority, #predicate, #policy));
        if !self.holes.is_empty() {
            rule = quote!(#krate::constant::checked_rule(#rule));
        }
        quote!(#krate::constant::named(const { &#rule }))
    }

    fn scalar(&self, arg: &Arg) -> TokenStream {
        match arg {
            Arg::Duration(value) => duration(*value),
            Arg::Count(count) => quote!(#count),
            Arg::Number(number) => quote!(#number),
            Arg::Name(name) => quote!(#name),
            Arg::List(waits) => {
                let waits = waits.iter().map(|wait| self.scalar(wait));
                quote!([#(#waits),*])
            }
            Arg::Hole(hole) => self.holes[*hole].expr.clone(),
            _ => unreachable!("{CHECKED}"),
        }
    }

    fn predicate(&self, condition: &Condition) -> TokenStream {
        match &condition.kind {
            _ if !self.condition_varies(condition) => {
                let predicate = self.const_predicate(condition);
                quote!(const { #predicate })
            }
            ConditionKind::Test(subject, check) => self.test(subject, check),
            ConditionKind::Not(inner) => {
                let inner = self.predicate(inner);
                quote!(::core::ops::Not::not(#inner))
            }
            ConditionKind::Join(junction, parts) => {
                let (first, word) = (self.predicate(&parts[0]), junction_word(*junction));
                let rest = parts[1..].iter().map(|part| self.predicate(part));
                quote!((#first) #(.#word(#rest))*)
            }
            ConditionKind::Hole(hole) => self.cloned(quote!(Predicate), *hole),
            _ => unreachable!("{CHECKED}"),
        }
    }

    /// A `Predicate`, in a constant.
    pub fn const_predicate(&self, condition: &Condition) -> TokenStream {
        let krate = self.krate;
        let (builder, arg) = match &condition.kind {
            ConditionKind::Constant(true) => return quote!(#krate::Predicate::always()),
            ConditionKind::Constant(false) => return quote!(#krate::Predicate::never()),
            ConditionKind::Transient => return quote!(#krate::Predicate::transient()),
            ConditionKind::Test(subject, check) => (ident("test"), self.const_test(subject, check)),
            ConditionKind::Not(inner) => (ident("not"), self.const_predicate(inner)),
            ConditionKind::Join(junction, parts) => {
                let parts = parts.iter().map(|part| self.const_predicate(part));
                (junction_word(*junction), quote!([#(#parts),*]))
            }
            // A list of one, since a `static` cannot be moved.
            ConditionKind::Hole(hole) => {
                let predicate = borrowed(self.bracketed(*hole));
                return quote!(#krate::constant::and(::core::slice::from_ref(#predicate)));
            }
            ConditionKind::Invalid => unreachable!("{CHECKED}"),
        };
        quote!(#krate::constant::#builder(const { &#arg }))
    }

    fn test(&self, subject: &Subject, check: &CheckExpr) -> TokenStream {
        let prop = self.prop(subject);
        let (method, arg) = match check {
            CheckExpr::Compare(comparison, operand) => (comparison.word(), self.operand(operand)),
            CheckExpr::Text(pattern, operand) => (pattern.word(), self.text(operand)),
            CheckExpr::OneOf(operands) => {
                let members = operands.iter().map(|operand| self.operand(operand));
                ("one_of", quote!([#(#members),*]))
            }
            CheckExpr::OneOfHole(hole) => ("one_of", self.holes[*hole].expr.clone()),
            CheckExpr::Exists => ("exists", quote!()),
        };
        let method = ident(method);
        quote!(#prop.#method(#arg))
    }

    fn const_test(&self, subject: &Subject, check: &CheckExpr) -> TokenStream {
        let krate = self.krate;
        // `Debug` gives the name of any comparison or pattern, so a new one needs no arm here.
        let check = match check {
            CheckExpr::Exists => quote!(Exists),
            CheckExpr::Compare(comparison, operand) => {
                let (variant, value) = (ident(&format!("{comparison:?}")), self.operand(operand));
                quote!(Compare(#krate::constant::Comparison::#variant, #value))
            }
            CheckExpr::Text(pattern, operand) => {
                let (variant, text) = (ident(&format!("{pattern:?}")), self.text(operand));
                quote!(Text(#krate::constant::Pattern::#variant, #krate::constant::Cow::Borrowed(#text)))
            }
            CheckExpr::OneOf(operands) => {
                let members = operands.iter().map(|operand| self.operand(operand));
                quote!(OneOf(#krate::constant::Cow::Borrowed(const { &[#(#members),*] })))
            }
            CheckExpr::OneOfHole(_) => unreachable!("{CHECKED}"),
        };
        let prop = self.prop(subject);
        quote!(#krate::constant::Test { prop: #prop, check: #krate::constant::Check::#check })
    }

    fn prop(&self, subject: &Subject) -> TokenStream {
        let (krate, name) = (self.krate, subject.prop.name());
        match subject.prop.builtin().map(|builtin| ident(&builtin.word().to_uppercase())) {
            Some(constant) => quote!(#krate::Prop::#constant),
            None => quote!(#krate::Prop::from_static(#name)),
        }
    }

    /// A `Value`.
    fn operand(&self, operand: &Operand) -> TokenStream {
        let krate = self.krate;
        match &operand.value {
            Ok(Value::Text(text)) => quote!(#krate::Value::text(#text)),
            Ok(Value::Integer(number)) => quote!(#krate::Value::Integer(#number)),
            Ok(Value::Boolean(flag)) => quote!(#krate::Value::Boolean(#flag)),
            Err(hole) => match &self.holes[*hole] {
                RustHole { is_const: true, expr, .. } => {
                    quote!(#krate::constant::ToValue(#expr).get())
                }
                RustHole { expr, .. } => quote!(#krate::Value::from(#expr)),
            },
        }
    }

    fn text(&self, operand: &Operand) -> TokenStream {
        match &operand.value {
            Ok(value) => value.as_text().to_token_stream(),
            Err(hole) => self.holes[*hole].expr.clone(),
        }
    }

    /// Takes a value, a reference or a `static` alike, and leaves it with its owner.
    fn cloned(&self, ty: TokenStream, hole: usize) -> TokenStream {
        let (krate, expr) = (self.krate, self.bracketed(hole));
        quote!(<#krate::#ty as ::core::clone::Clone>::clone(&#expr))
    }

    /// A hole's code in brackets, so that an `&` before it applies to all of it.
    fn bracketed(&self, hole: usize) -> TokenStream {
        let expr = &self.holes[hole].expr;
        quote!((#expr))
    }

    /// Whether it has a hole that is filled at run time.
    fn varies(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Call(call) => {
                call.args.iter().any(|arg| self.arg_varies(arg))
                    || call.receiver.as_ref().is_some_and(|it| self.varies(it))
            }
            ExprKind::Hole(hole) => !self.holes[*hole].is_const,
            ExprKind::Invalid(_) => false,
        }
    }

    fn arg_varies(&self, arg: &Arg) -> bool {
        match arg {
            Arg::Policy(policy) => self.varies(policy),
            Arg::Predicate(condition) => self.condition_varies(condition),
            Arg::List(waits) => waits.iter().any(|wait| self.arg_varies(wait)),
            Arg::Hole(hole) => !self.holes[*hole].is_const,
            _ => false,
        }
    }

    fn condition_varies(&self, condition: &Condition) -> bool {
        let varies = |hole: &usize| !self.holes[*hole].is_const;
        parts(&[condition]).iter().any(|part| match &part.kind {
            ConditionKind::Hole(hole) | ConditionKind::Test(_, CheckExpr::OneOfHole(hole)) => {
                varies(hole)
            }
            ConditionKind::Test(_, check) => {
                check.operands().iter().any(|it| it.value.as_ref().is_err_and(varies))
            }
            _ => false,
        })
    }

    /// A constant cannot turn a list of numbers into a list of values.
    pub fn refuse_const_sets(&self, expr: &Expr, errors: &mut Errors) {
        for part in parts(&expr.conditions()) {
            if let ConditionKind::Test(_, CheckExpr::OneOfHole(hole)) = part.kind
                && self.holes[hole].is_const
            {
                let help = "list its members, as in `[{const A}, {const B}]`, or remove `const`";
                errors.add(&self.holes[hole].braces, "a whole set cannot be `const`", help);
            }
        }
    }
}

/// The conditions, and all that are nested in them.
pub fn parts<'a>(conditions: &[&'a Condition]) -> Vec<&'a Condition> {
    let mut parts = Vec::new();
    conditions.iter().for_each(|condition| condition.visit(&mut |part| parts.push(part)));
    parts
}

pub fn duration(duration: Duration) -> TokenStream {
    let seconds = Literal::u64_unsuffixed(duration.as_secs());
    let nanos = Literal::u32_unsuffixed(duration.subsec_nanos());
    match u64::try_from(duration.as_millis()).map(Literal::u64_unsuffixed) {
        _ if duration.subsec_nanos() == 0 => quote!(::core::time::Duration::from_secs(#seconds)),
        Ok(millis) if duration.subsec_nanos().is_multiple_of(1_000_000) => {
            quote!(::core::time::Duration::from_millis(#millis))
        }
        _ => quote!(::core::time::Duration::new(#seconds, #nanos)),
    }
}

/// Gives a constant the `'static` lifetime that a parent needs of it.
fn borrowed(value: TokenStream) -> TokenStream {
    quote!(const { &#value })
}

fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

fn junction_word(junction: Junction) -> Ident {
    ident(if junction == Junction::And { "and" } else { "or" })
}
