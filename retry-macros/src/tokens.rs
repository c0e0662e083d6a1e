//! Small tests and changes of tokens.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream, discouraged::Speculative};

/// A variable of the generated code, which the user's code cannot see or shadow.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// `group` with other tokens in it.
pub fn regroup(group: &Group, tokens: TokenStream) -> Group {
    let mut changed = Group::new(group.delimiter(), tokens);
    changed.set_span(group.span());
    changed
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

pub fn is_punct(token: &TokenTree, punct: char) -> bool {
    matches!(token, TokenTree::Punct(it) if it.as_char() == punct)
}

/// Whether `test` holds for one of the tokens, at any depth.
pub fn any_token(tokens: TokenStream, test: &dyn Fn(&TokenTree) -> bool) -> bool {
    tokens.into_iter().any(|token| match &token {
        TokenTree::Group(group) => any_token(group.stream(), test),
        other => test(other),
    })
}

/// `tokens`, which errors then report at `place`. Their hygiene is unchanged.
pub fn located(tokens: &TokenStream, place: Span) -> TokenStream {
    let relocate = |mut token: TokenTree| {
        token.set_span(token.span().located_at(place));
        token
    };
    tokens.clone().into_iter().map(relocate).collect()
}

/// Takes a `T` from the start of `input`, if there is one.
pub fn take<T: Parse + ToTokens>(input: ParseStream<'_>) -> Option<TokenStream> {
    let ahead = input.fork();
    let parsed: T = ahead.parse().ok()?;
    input.advance_to(&ahead);
    Some(parsed.into_token_stream())
}

/// A `{…}`, also as a `$body:block` of `macro_rules!`.
pub fn braces(token: TokenTree) -> Option<Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group),
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            braces(group.stream().into_iter().next()?)
        }
        _ => None,
    }
}

/// `tokens` with `name` for each `self` that is a value, and not the start of a path.
pub fn replace_self(tokens: TokenStream, name: &Ident) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let replace = |(at, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) => regroup(group, replace_self(group.stream(), name)).into(),
        _ if is_word(token, "self") && !tokens.get(at + 1).is_some_and(|it| is_punct(it, ':')) => {
            Ident::new(&name.to_string(), name.span().located_at(token.span())).into()
        }
        _ => token.clone(),
    };
    tokens.iter().enumerate().map(replace).collect()
}
