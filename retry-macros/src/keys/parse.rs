//! Splits the list of keys. After a mistake it goes on at the next comma, to report the rest too.

use super::{EXAMPLE_POLICY, Keys, NAMES};
use crate::errors::Errors;
use proc_macro2::{Ident, TokenStream, TokenTree};
use semantic_retry_core::syntax::{nearest, suggest};
use syn::{
    Expr, LitStr, Token,
    ext::IdentExt,
    parse::{ParseStream, Parser},
    token,
};

/// What follows a key's name.
pub enum Written {
    Nothing,
    /// `(a, b)`
    Names(Vec<Ident>),
    /// `= expr`
    Expr(Box<Expr>),
    Malformed,
}

impl Keys {
    pub fn parse(args: TokenStream, errors: &mut Errors) -> Self {
        let mut keys = Self::default();
        let parse_all = |input: ParseStream<'_>| {
            while !input.is_empty() {
                if let Err(error) = keys.parse_one(input, errors) {
                    errors.push(error);
                    keys.has_gaps = true;
                    while !ends_key(input) {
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
        keys
    }

    fn parse_one(&mut self, input: ParseStream<'_>, errors: &mut Errors) -> syn::Result<()> {
        if input.peek(LitStr) {
            return Err(input.error("this string needs a key\nhelp: write `policy = \"…\"`"));
        }
        let name =
            Ident::parse_any(input).map_err(|_| input.error("expected a key, such as `policy`"))?;
        let written = parse_written(input);
        if !NAMES.iter().any(|known| name == known) {
            return Err(unknown(&name));
        }
        let written = written?;
        if self.given.iter().any(|(earlier, _)| *earlier == name) {
            errors.add(&name, &format!("`{name}` is given twice"), "keep one of them");
        } else {
            self.store(&name, written, errors);
        }
        if ends_key(input) { Ok(()) } else { Err(input.error("expected `,` between keys")) }
    }
}

fn ends_key(input: ParseStream<'_>) -> bool {
    input.is_empty() || input.peek(Token![,])
}

fn parse_written(input: ParseStream<'_>) -> syn::Result<Written> {
    if input.peek(token::Paren) {
        let TokenTree::Group(group) = input.parse()? else { return Ok(Written::Malformed) };
        let list = |input: ParseStream<'_>| input.parse_terminated(Ident::parse_any, Token![,]);
        let names = list.parse2(group.stream()).map(|names| names.into_iter().collect());
        return Ok(names.map_or(Written::Malformed, Written::Names));
    }
    match input.parse::<Option<Token![=]>>()? {
        Some(_) if ends_key(input) => Ok(Written::Malformed),
        Some(_) => input.parse().map(Written::Expr),
        None => Ok(Written::Nothing),
    }
}

fn unknown(key: &Ident) -> syn::Error {
    const POLICY_WORDS: &str = "max_retries max_attempts retries attempts backoff delay jitter within exponential periodic";
    let spelt = key.to_string();
    let help = match spelt.strip_prefix("with_") {
        Some(meant @ ("budget" | "properties")) => format!("did you mean `{meant}`?"),
        _ if nearest(&spelt, POLICY_WORDS.split(' ')).is_some() => {
            format!("waits and limits are words of the policy: `{EXAMPLE_POLICY}`")
        }
        _ => suggest(&spelt, NAMES),
    };
    syn::Error::new(key.span(), format!("unknown key `{spelt}`\nhelp: {help}"))
}
