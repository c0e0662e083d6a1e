//! Finds the block to wrap, inside what other macros or a returned future have put around it.

use super::function::{braces, regroup};
use crate::tokens::{is_punct, is_word};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// Gives the tokens that replace a block.
pub type Wrap<'a> = &'a mut dyn FnMut(&Group) -> TokenStream;

/// Whether `#[tracing::instrument]` or an override has expanded already, going by the body's text.
pub fn has_foreign_prologue(text: &str) -> bool {
    text.contains(TRACING_MARKER) || text.contains("__private") && text.contains("Override")
}

/// Wraps the user's own block in a function that `#[async_trait]`, `#[tracing::instrument]` or an
/// override has expanded already. They move the arguments into an async block, which must happen
/// once and not once for each attempt.
pub fn wrap_inside_other_macros(body: &Group, wrap: Wrap<'_>) -> Option<TokenStream> {
    let mut tokens: Vec<_> = body.stream().into_iter().collect();
    let prologues = [after_async_trait_prologue, after_tracing_prologue, after_override_prologue];
    if let Some(at) = prologues.iter().find_map(|after| after(&tokens)) {
        let block = braces(tokens[at].clone())?;
        let wrapped = wrap_inside_other_macros(&block, wrap).unwrap_or_else(|| wrap(&block));
        tokens[at] = Group::new(Delimiter::Brace, wrapped).into();
        return Some(tokens.into_iter().collect());
    }
    let (at, changed) = tokens.iter().enumerate().find_map(|(at, token)| match token {
        TokenTree::Group(group) => {
            Some((at, regroup(group, wrap_inside_other_macros(group, wrap)?)))
        }
        _ => None,
    })?;
    tokens[at] = changed.into();
    Some(tokens.into_iter().collect())
}

/// `let __ret: Type = { body };`
fn after_async_trait_prologue(tokens: &[TokenTree]) -> Option<usize> {
    let start = tokens
        .windows(2)
        .position(|pair| is_word(&pair[0], "let") && is_word(&pair[1], "__ret"))?;
    Some(start + tokens[start..].iter().position(|token| is_punct(token, ';'))? - 1)
}

/// `if false { let __tracing_attr_fake_return … } { body }`
fn after_tracing_prologue(tokens: &[TokenTree]) -> Option<usize> {
    let [.., TokenTree::Group(edge), _] = tokens else { return None };
    let is_marker = is_word(&edge.stream().into_iter().nth(1)?, TRACING_MARKER);
    is_marker.then(|| tokens.len() - 1)
}

/// `if false { …::declared() } else { body }`
fn after_override_prologue(tokens: &[TokenTree]) -> Option<usize> {
    let [.., TokenTree::Group(edge), otherwise, _] = tokens else { return None };
    let is_ours = edge.stream().into_iter().any(|token| is_word(&token, "__private"));
    (is_ours && is_word(otherwise, "else")).then(|| tokens.len() - 1)
}

const TRACING_MARKER: &str = "__tracing_attr_fake_return";

/// Wraps the block of a body that ends in `async {…}`, `Box::pin(async {…})` or `async {…}.boxed()`.
pub fn wrap_returned_async_block(body: &Group, wrap: Wrap<'_>) -> Option<TokenStream> {
    use TokenTree::Group as Bracketed;
    let mut tokens: Vec<_> = body.stream().into_iter().collect();
    let is_boxed = |word| is_word(word, "boxed") || is_word(word, "boxed_local");
    let end = match &tokens[..] {
        [.., dot, method, Bracketed(_)] if is_punct(dot, '.') && is_boxed(method) => {
            tokens.len() - 3
        }
        _ => tokens.len(),
    };
    let opens_async = |before: &[TokenTree]| match before {
        [.., first, second] if is_word(second, "move") => is_word(first, "async"),
        [.., only] => is_word(only, "async"),
        [] => false,
    };
    tokens[end - 1] = match &tokens[..end] {
        [before @ .., Bracketed(block)] if opens_async(before) => {
            regroup(block, wrap(block)).into()
        }
        [.., pin, Bracketed(args)] if is_word(pin, "pin") => {
            regroup(args, wrap_returned_async_block(args, wrap)?).into()
        }
        _ => return None,
    };
    Some(tokens.into_iter().collect())
}
