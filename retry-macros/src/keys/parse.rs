//! Splits the list of keys. After a mistake it goes on at the next comma, to report the rest too.

use super::{EXAMPLE_POLICY, Keys, NAMES};
use crate::{errors::Errors, tokens::is_punct};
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
    /// Reads the attribute's arguments.
    pub fn parse(args: TokenStream, errors: &mut Errors) -> Self {
        let mut keys = Self::default();
        keys.parse_list(args, errors);
        keys
    }

    /// Reads the input of `rerun!`, and gives the expression after its keys.
    pub fn parse_before_expression(
        krate: TokenStream,
        input: TokenStream,
        errors: &mut Errors,
    ) -> (Self, TokenStream) {
        let mut keys = Self { is_for_expression: true, ..Self::default() };
        let mut expression = keys.parse_list(input, errors);
        expression.pop_if(|last| is_punct(last, ','));
        keys.crate_path.value.get_or_insert(krate);
        (keys, expression.into_iter().collect())
    }

    /// Gives what is left after the keys.
    fn parse_list(&mut self, list: TokenStream, errors: &mut Errors) -> Vec<TokenTree> {
        let parse_all = |input: ParseStream<'_>| {
            while !input.is_empty() && (!self.is_for_expression || starts_key(input)) {
                if let Err(error) = self.parse_one(input, errors) {
                    errors.push(error);
                    self.has_gaps = true;
                    while !ends_key(input) {
                        input.parse::<TokenTree>()?;
                    }
                }
                input.parse::<Option<Token![,]>>()?;
            }
            let is_followed = |rest: ParseStream<'_>| {
                rest.parse::<Expr>().is_ok()
                    && rest.parse::<Token![,]>().is_ok()
                    && !rest.is_empty()
            };
            if is_followed(&input.fork()) {
                self.has_gaps = true;
                return Err(input.error(format!("expected a key\nhelp: {KEYS_GO_FIRST}")));
            }
            input.parse::<TokenStream>()
        };
        let rest = parse_all.parse2(list).map_err(|error| errors.push(error));
        rest.unwrap_or_default().into_iter().collect()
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

const KEYS_GO_FIRST: &str = "the keys come first, as in `policy = \"…\"`, and one expression last";

/// Whether a key comes next, and not the expression of `rerun!`. A flag or a `clone(…)` is told from
/// a variable or a call by the comma after it.
fn starts_key(input: ParseStream<'_>) -> bool {
    let ahead = input.fork();
    let Ok(name) = Ident::parse_any(&ahead) else { return false };
    if ahead.peek(Token![=]) {
        return !ahead.peek(Token![==]);
    }
    if ahead.peek(token::Paren) && NAMES.iter().any(|known| name == known) {
        let _ = ahead.parse::<TokenTree>();
    }
    ahead.parse::<Token![,]>().is_ok() && !ahead.is_empty()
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
