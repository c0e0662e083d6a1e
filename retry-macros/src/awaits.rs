//! Tells async code from blocking code.

use crate::tokens::{is_punct, is_word, take};
use proc_macro2::{TokenStream, TokenTree};
use syn::{
    ExprAsync, ExprClosure, ItemFn, Token,
    parse::{ParseStream, Parser},
};

/// Whether `code` awaits, other than inside an async block, closure or function of its own.
pub fn awaits(code: TokenStream) -> bool {
    let own_tokens = |input: ParseStream<'_>| {
        let mut own = Vec::new();
        while !input.is_empty() {
            let is_nested = input.peek(Token![async])
                && (take::<ExprAsync>(input).or_else(|| take::<ExprClosure>(input)))
                    .or_else(|| take::<ItemFn>(input))
                    .is_some();
            if !is_nested {
                own.push(input.parse()?);
            }
        }
        Ok(own)
    };
    let own: Vec<TokenTree> = own_tokens.parse2(code).unwrap_or_default();
    (0..own.len()).any(|end| match &own[..=end] {
        [.., TokenTree::Group(group)] => awaits(group.stream()),
        // These macros hide their `.await`. crossbeam's `select!` blocks, so that needs its path.
        [before @ .., name, bang] if is_punct(bang, '!') => {
            let is_async_crate = |it: &TokenTree| is_word(it, "tokio") || is_word(it, "futures");
            is_word(name, "join")
                || is_word(name, "try_join")
                || is_word(name, "select") && before.iter().nth_back(2).is_some_and(is_async_crate)
        }
        [.., last] => is_word(last, "await"),
        [] => false,
    })
}
