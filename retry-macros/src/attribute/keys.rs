//! The attribute's keys: which exist, what each takes, and which form each belongs to.

use crate::errors::Errors;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use semantic_retry_core::syntax::{nearest, suggest};
use syn::{
    Expr, ExprLit, Ident, Lit, LitStr, Token,
    ext::IdentExt,
    parse::{ParseStream, Parser},
    punctuated::Punctuated,
    token,
};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Both,
    Override,
    Rerun,
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Names,
    String,
    Expr,
}

/// Name, form, what it takes, and an example of what follows the name.
const KEYS: &[(&str, Form, Takes, &str)] = &[
    ("policy", Form::Both, Takes::Expr, " = \"exponential(200ms).max_retries(5)\""),
    ("rerun", Form::Both, Takes::Nothing, ""),
    ("crate", Form::Both, Takes::Expr, " = ::my_retry"),
    ("name", Form::Override, Takes::String, " = \"api\""),
    ("priority", Form::Override, Takes::Expr, " = 10"),
    ("applies_when", Form::Override, Takes::String, " = \"uri_scheme == https\""),
    ("allow_uncovered", Form::Override, Takes::Nothing, ""),
    ("when", Form::Rerun, Takes::Expr, " = is_transient"),
    ("any_error", Form::Rerun, Takes::Nothing, ""),
    ("properties", Form::Rerun, Takes::Expr, " = describe"),
    ("hint_from", Form::Rerun, Takes::Expr, " = retry_after"),
    ("until", Form::Rerun, Takes::Expr, " = is_ready"),
    ("reset_after", Form::Rerun, Takes::Expr, " = \"1m\""),
    ("timeout", Form::Rerun, Takes::Expr, " = \"5s\""),
    ("deadline", Form::Rerun, Takes::Expr, " = \"30s\""),
    ("max_hint", Form::Rerun, Takes::Expr, " = \"5m\""),
    ("ignore_hints", Form::Rerun, Takes::Nothing, ""),
    ("independent", Form::Rerun, Takes::Nothing, ""),
    ("budget", Form::Rerun, Takes::Expr, " = BUDGET"),
    ("hedged", Form::Rerun, Takes::Expr, " = HEDGE"),
    ("on_retry", Form::Rerun, Takes::Expr, " = log_retry"),
    ("on_event", Form::Rerun, Takes::Expr, " = log_event"),
    ("clone", Form::Rerun, Takes::Names, "(request)"),
    ("keep", Form::Rerun, Takes::Names, "(cursor)"),
    ("rule", Form::Rerun, Takes::String, " = \"api\""),
];

enum Given {
    Nothing,
    Names(Vec<Ident>),
    Expr(Box<Expr>),
    /// Reported already. The key still counts as present, so that it causes no second error.
    Faulty,
}

pub struct Keys {
    given: Vec<(&'static str, Ident, Given)>,
    /// Something was not understood, so a key that seems to be missing may not be.
    pub has_gaps: bool,
}

impl Keys {
    pub fn parse(args: TokenStream, errors: &mut Errors) -> Self {
        let mut keys = Self { given: Vec::new(), has_gaps: false };
        let parse_all = |input: ParseStream<'_>| {
            while !input.is_empty() {
                if let Err(error) = keys.parse_one(input, errors) {
                    errors.push(error);
                    keys.has_gaps = true;
                    while !input.is_empty() && !input.peek(Token![,]) {
                        input.parse::<TokenTree>()?;
                    }
                }
                input.parse::<Option<Token![,]>>()?;
            }
            Ok(())
        };
        if let Err(error) = parse_all.parse2(args) {
            errors.push(error);
        }
        keys.check_form(errors);
        keys
    }

    fn parse_one(&mut self, input: ParseStream<'_>, errors: &mut Errors) -> syn::Result<()> {
        if input.peek(LitStr) {
            return Err(input.error("this string needs a key\nhelp: write `policy = \"…\"`"));
        }
        let key =
            Ident::parse_any(input).map_err(|_| input.error("expected a key, such as `policy`"))?;
        let spelt = key.to_string();
        let known = KEYS.iter().find(|(name, ..)| *name == spelt);
        let given = match parse_value(input) {
            Err(_) if known.is_none() => return Err(unknown(&key)),
            given => given?,
        };
        let &(name, _, takes, example) = known.ok_or_else(|| unknown(&key))?;
        let fits = match (&given, takes) {
            (Given::Expr(expr), Takes::String) => string(expr).is_some(),
            (Given::Nothing, Takes::Nothing)
            | (Given::Names(_), Takes::Names)
            | (Given::Expr(_), Takes::Expr) => true,
            _ => false,
        };
        if self.has(name) {
            errors.add(&key, format!("`{name}` is given twice"), "keep one of them");
        } else if fits {
            self.given.push((name, key, given));
        } else {
            let takes = match takes {
                Takes::Nothing => "no value",
                Takes::Names => "the names of arguments, in brackets",
                Takes::String => "a string",
                Takes::Expr => "a value",
            };
            errors.add(&key, format!("`{name}` takes {takes}"), format!("write `{name}{example}`"));
            self.given.push((name, key, Given::Faulty));
        }
        if input.is_empty() || input.peek(Token![,]) {
            return Ok(());
        }
        Err(input.error("expected `,` between keys"))
    }

    fn check_form(&self, errors: &mut Errors) {
        let of_form = |form| {
            let belongs = move |name| KEYS.iter().any(|key| (key.0, key.1) == (name, form));
            self.given.iter().filter(move |(name, ..)| belongs(*name))
        };
        if self.has("rerun") {
            for (name, key, _) in of_form(Form::Override) {
                let help = match *name {
                    "name" => "to follow a rule that operators can tune, write `rule = \"…\"`",
                    "applies_when" => "put the predicate in the policy: `.only_when(…)`",
                    _ => "remove it",
                };
                errors.add(
                    key,
                    format!("`{name}` is for an override, and `rerun` installs none"),
                    help,
                );
            }
        } else if let Some((name, key, _)) = of_form(Form::Rerun).next().filter(|_| !self.has_gaps)
        {
            errors.add(
                key,
                format!("`{name}` needs `rerun`: without it the body runs once"),
                "add `rerun` if the body is safe to repeat",
            );
        }
    }

    fn find(&self, name: &str) -> Option<(&Ident, &Given)> {
        self.given.iter().find(|given| given.0 == name).map(|(_, key, given)| (key, given))
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// Whether the key is given with a value that has been reported as wrong.
    pub fn is_faulty(&self, name: &str) -> bool {
        matches!(self.find(name), Some((_, Given::Faulty)))
    }

    /// The key as the user wrote it, for an error to point at.
    pub fn key(&self, name: &str) -> Option<&Ident> {
        Some(self.find(name)?.0)
    }

    pub fn expr(&self, name: &str) -> Option<&Expr> {
        match self.find(name)?.1 {
            Given::Expr(expr) => Some(ungrouped(expr)),
            _ => None,
        }
    }

    pub fn string(&self, name: &str) -> Option<&LitStr> {
        string(self.expr(name)?)
    }

    pub fn names(&self, name: &str) -> &[Ident] {
        match self.find(name) {
            Some((_, Given::Names(names))) => names,
            _ => &[],
        }
    }
}

fn parse_value(input: ParseStream<'_>) -> syn::Result<Given> {
    if input.peek(token::Paren) {
        let TokenTree::Group(group) = input.parse()? else { return Ok(Given::Faulty) };
        let names = |input: ParseStream<'_>| {
            Punctuated::<_, Token![,]>::parse_terminated_with(input, Ident::parse_any)
        };
        return Ok(names
            .parse2(group.stream())
            .map_or(Given::Faulty, |names| Given::Names(names.into_iter().collect())));
    }
    match input.parse::<Option<Token![=]>>()? {
        Some(_) if input.is_empty() || input.peek(Token![,]) => Ok(Given::Faulty),
        Some(_) => input.parse().map(Given::Expr),
        None => Ok(Given::Nothing),
    }
}

fn unknown(key: &Ident) -> syn::Error {
    let spelt = key.to_string();
    let in_the_policy = [
        "max_retries",
        "max_attempts",
        "retries",
        "attempts",
        "backoff",
        "delay",
        "jitter",
        "within",
        "exponential",
        "periodic",
    ];
    let help = match spelt.as_str() {
        "with_budget" | "with_properties" => format!("did you mean `{}`?", &spelt["with_".len()..]),
        _ if nearest(&spelt, in_the_policy).is_some() => {
            format!("waits and limits are words of the policy: `policy{}`", KEYS[0].3)
        }
        _ => suggest(&spelt, &KEYS.iter().map(|key| key.0).collect::<Vec<_>>()),
    };
    syn::Error::new_spanned(key.to_token_stream(), format!("unknown key `{spelt}`\nhelp: {help}"))
}

/// Looks through the invisible brackets that `macro_rules!` puts around a fragment.
fn ungrouped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => ungrouped(&group.expr),
        _ => expr,
    }
}

fn string(expr: &Expr) -> Option<&LitStr> {
    match ungrouped(expr) {
        Expr::Lit(ExprLit { lit: Lit::Str(string), .. }) => Some(string),
        _ => None,
    }
}
