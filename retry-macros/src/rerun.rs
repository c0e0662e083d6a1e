//! `rerun!`: the attribute's loop, around one expression.

use crate::{
    awaits::awaits,
    errors::Errors,
    features::Feature,
    golem,
    keys::Keys,
    retry_loop::{self, Place, RetryLoop},
    tokens::{braces, is_punct},
};
use proc_macro2::{Delimiter, Group, TokenStream};
use quote::quote;
use syn::{Expr, spanned::Spanned};

pub fn expand(input: TokenStream, enabled: &[Feature]) -> TokenStream {
    let mut tokens = input.into_iter();
    let krate: TokenStream = tokens.by_ref().take_while(|token| !is_punct(token, ';')).collect();

    let mut errors = Errors::default();
    let (mut keys, expression) =
        Keys::parse_before_expression(krate, tokens.collect(), &mut errors);
    keys.check(enabled, &mut errors);
    let step = keys.before_retry.value.as_ref();
    let is_awaited =
        awaits(expression.clone()) || step.is_some_and(|step| awaits(step.code.clone()));
    // These make the waits async, but give a timeout nothing that it could cancel.
    let is_async = is_awaited
        || keys.async_waits.is_given()
        || keys.if_stopped.value.as_ref().is_some_and(|result| awaits(result.code.clone()));
    if expression.is_empty() && !keys.has_gaps {
        let help = "put it last: `rerun!(policy = \"…\", connect(address))`";
        errors.add(&expression, "`rerun!` needs an expression to run", help);
    } else if let Some((message, help)) = misshapen(&expression) {
        errors.add(&expression, message, help);
        keys.has_gaps = true;
    } else if !is_awaited && !keys.has_gaps {
        retry_loop::check_blocking(&keys, "end the expression with `.await`", &mut errors);
    }
    if !errors.is_empty() {
        let expression = if keys.has_gaps { TokenStream::new() } else { expression };
        let statements = retry_loop::in_place_of_loop(&keys, is_async, &expression, errors);
        return quote!({ #statements });
    }

    let statements = RetryLoop {
        keys: &keys,
        place: Place::Expression(expression.span()),
        is_async,
        output: None,
        before_loop: keys.kept.names().iter().map(|name| quote!(let _ = &mut #name;)).collect(),
        before_attempt: keys.cloned.names().iter().map(|it| retry_loop::cloned(it, it)).collect(),
    }
    .around(&as_block(expression));
    let connection = golem::connection(&keys.krate());
    quote!({ #connection #statements })
}

/// The mistakes that come from other libraries' habits, each with its help.
fn misshapen(expression: &TokenStream) -> Option<(&'static str, &'static str)> {
    Some(match syn::parse2(expression.clone()).ok()? {
        Expr::Closure(_) => {
            ("`rerun!` takes an expression, and not a closure", "write only its body")
        }
        Expr::Async(_) => {
            ("this future is never awaited", "add `.await` after it, inside `rerun!`")
        }
        Expr::Try(_) => (
            "this `?` takes away the `Result` that `rerun!` judges",
            "move it outside: `rerun!(…)?`",
        ),
        _ => return None,
    })
}

fn as_block(expression: TokenStream) -> Group {
    let mut tokens = expression.clone().into_iter();
    let written = tokens.next().filter(|_| tokens.next().is_none()).and_then(braces);
    written.unwrap_or_else(|| Group::new(Delimiter::Brace, expression))
}
