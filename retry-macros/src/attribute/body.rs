//! Finds the block to wrap, inside what other macros or a returned future have put around it.

use crate::tokens::{any_token, braces, is_punct, is_word, regroup, take};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::{
    Block, ExprAsync, ExprClosure, ItemFn, Lifetime, Stmt,
    parse::{ParseStream, Parser},
};

/// Gives the tokens that replace a block.
pub type WrapBlock<'a> = &'a mut dyn FnMut(&Group) -> TokenStream;

/// Whether `#[tracing::instrument]` or an override has expanded already, going by the body's text.
pub fn has_foreign_prologue(text: &str) -> bool {
    text.contains(TRACING_MARKER) || text.contains("__private") && text.contains("Override")
}

/// Wraps the user's own block in a function that `#[async_trait]`, `#[tracing::instrument]` or an
/// override has expanded already. They move the arguments into an async block, which must happen
/// once and not once for each attempt.
pub fn wrap_inside_other_macros(body: &Group, wrap: WrapBlock<'_>) -> Option<TokenStream> {
    let mut tokens: Vec<_> = body.stream().into_iter().collect();
    let prologues = [after_async_trait_prologue, after_tracing_prologue, after_override_prologue];
    if let Some(at) = prologues.iter().find_map(|after| after(&tokens)) {
        let block = braces(tokens[at].clone())?;
        let wrapped = wrap_inside_other_macros(&block, wrap).unwrap_or_else(|| wrap(&block));
        tokens[at] = Group::new(Delimiter::Brace, wrapped).into();
        return Some(tokens.into_iter().collect());
    }
    change_first_group(tokens, |group| wrap_inside_other_macros(group, wrap))
}

/// Wraps the user's own block in a function that `#[tokio::main]` or `#[tokio::test]` has made
/// blocking. They write `let body = async {…};`, then build a runtime for it.
pub fn wrap_inside_tokio(body: &Group, wrap: WrapBlock<'_>) -> Option<TokenStream> {
    let mut tokens: Vec<_> = body.stream().into_iter().collect();
    let is_marker = |token: &TokenTree| matches!(token, TokenTree::Literal(text) if text.to_string() == TOKIO_MARKER);
    if let [_, name, _, keyword, block, rest @ ..] = &mut tokens[..]
        && is_word(name, "body")
        && is_word(keyword, "async")
        && any_token(rest.iter().cloned().collect(), &is_marker)
    {
        let inner = braces(block.clone())?;
        *block = regroup(&inner, wrap(&inner)).into();
        return Some(tokens.into_iter().collect());
    }
    // `#[instrument]` may stand between the two attributes.
    let is_instrumented = |token: &TokenTree| is_word(token, TRACING_MARKER);
    if let Some(at) = after_tracing_prologue(&tokens) {
        let block = braces(tokens[at].clone())?;
        tokens[at] = regroup(&block, wrap_inside_tokio(&block, wrap)?).into();
        return Some(tokens.into_iter().collect());
    }
    change_first_group(tokens, |group| {
        any_token(group.stream(), &is_instrumented).then(|| wrap_inside_tokio(group, wrap))?
    })
}

const TOKIO_MARKER: &str = "\"Failed building the Runtime\"";

/// `tokens`, with new contents in the first group for which `change` has any.
fn change_first_group(
    mut tokens: Vec<TokenTree>,
    mut change: impl FnMut(&Group) -> Option<TokenStream>,
) -> Option<TokenStream> {
    let (at, changed) = tokens.iter().enumerate().find_map(|(at, token)| match token {
        TokenTree::Group(group) => Some((at, regroup(group, change(group)?))),
        _ => None,
    })?;
    tokens[at] = changed.into();
    Some(tokens.into_iter().collect())
}

/// The index of the block in `let __ret: Type = { body };`
fn after_async_trait_prologue(tokens: &[TokenTree]) -> Option<usize> {
    let start = async_trait_prologue_length(tokens)?;
    Some(start + tokens[start..].iter().position(|token| is_punct(token, ';'))? - 1)
}

fn async_trait_prologue_length(tokens: &[TokenTree]) -> Option<usize> {
    tokens.windows(2).position(|pair| is_word(&pair[0], "let") && is_word(&pair[1], "__ret"))
}

/// The statements that `#[async_trait]` has put before the user's own block.
pub fn async_trait_prologue(body: &Group) -> Option<Vec<Stmt>> {
    let tokens: Vec<_> = body.stream().into_iter().collect();
    match async_trait_prologue_length(&tokens) {
        Some(length) => Block::parse_within.parse2(tokens[..length].iter().cloned().collect()).ok(),
        None => tokens.iter().find_map(|token| match token {
            TokenTree::Group(group) => async_trait_prologue(group),
            _ => None,
        }),
    }
}

/// The index of the block in `if false { let __tracing_attr_fake_return … } { body }`
fn after_tracing_prologue(tokens: &[TokenTree]) -> Option<usize> {
    let [.., TokenTree::Group(edge), _] = tokens else { return None };
    let is_marker = is_word(&edge.stream().into_iter().nth(1)?, TRACING_MARKER);
    is_marker.then(|| tokens.len() - 1)
}

/// The index of the block in `if false { __retry::declared() } else { body }`
fn after_override_prologue(tokens: &[TokenTree]) -> Option<usize> {
    let [.., TokenTree::Group(edge), otherwise, _] = tokens else { return None };
    let is_ours = edge.stream().into_iter().any(|token| is_word(&token, "__retry"));
    (is_ours && is_word(otherwise, "else")).then(|| tokens.len() - 1)
}

const TRACING_MARKER: &str = "__tracing_attr_fake_return";

/// Wraps the block of a body that ends in `async {…}`, `Box::pin(async {…})` or `async {…}.boxed()`.
pub fn wrap_returned_async_block(body: &Group, wrap: WrapBlock<'_>) -> Option<TokenStream> {
    use TokenTree::Group as Bracketed;
    let mut tokens: Vec<_> = body.stream().into_iter().collect();
    let is_boxed = matches!(&tokens[..], [.., dot, method, Bracketed(_)]
        if is_punct(dot, '.') && (is_word(method, "boxed") || is_word(method, "boxed_local")));
    let end = tokens.len() - if is_boxed { 3 } else { 0 };
    let opens_async = |before: &[TokenTree]| {
        before.iter().rfind(|it| !is_word(it, "move")).is_some_and(|it| is_word(it, "async"))
    };
    let wrapped = match &tokens[..end] {
        [before @ .., Bracketed(block)] if opens_async(before) => regroup(block, wrap(block)),
        [.., pin, Bracketed(args)] if is_word(pin, "pin") => {
            regroup(args, wrap_returned_async_block(args, wrap)?)
        }
        _ => return None,
    };
    tokens[end - 1] = wrapped.into();
    Some(tokens.into_iter().collect())
}

/// Whether nothing before the async block that `body` ends in can return: no `return`, and no macro,
/// which could hide one.
pub fn returns_only_its_tail(body: &Group) -> bool {
    let may_return = |token: &TokenTree| is_word(token, "return") || is_punct(token, '!');
    wrap_returned_async_block(body, &mut |_| TokenStream::new())
        .is_some_and(|rest| !any_token(rest, &may_return))
}

/// Turns each `return` of the function into a `break` out of the block with this label.
pub fn returns_to_breaks(body: TokenStream, label: &Lifetime) -> TokenStream {
    let rewrite = |input: ParseStream<'_>| {
        let mut output = TokenStream::new();
        while !input.is_empty() {
            // A `return` in one of these is its own.
            let nested = take::<ExprClosure>(input)
                .or_else(|| take::<ExprAsync>(input))
                .or_else(|| take::<ItemFn>(input));
            if let Some(nested) = nested {
                output.extend(nested);
                continue;
            }
            output.extend(match input.parse()? {
                word if is_word(&word, "return") => quote_spanned!(word.span()=> break #label),
                TokenTree::Group(it) => {
                    regroup(&it, returns_to_breaks(it.stream(), label)).into_token_stream()
                }
                other => other.into(),
            });
        }
        Ok(output)
    };
    rewrite.parse2(body.clone()).unwrap_or(body)
}
