//! When a body consumes an argument, suggests the `clone` key.
//!
//! The borrow checker would only say "use of moved value". Where the tokens show beyond doubt that
//! an argument is passed on by value, a bound asks that it can be, with a better message. Where
//! they do not, the borrow checker reports the move as usual.

use super::params::Parameter;
use crate::tokens::{is_punct, is_word};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::quote;

/// A statement that fails to compile if `body` uses up `param`.
pub fn check(param: &Parameter, body: &Group) -> Option<TokenStream> {
    let mut uses = Vec::new();
    collect(body, &param.name, false, &mut uses);
    if uses.iter().any(|(kind, _)| *kind == Use::Assigned) {
        return None;
    }
    let (_, place) = uses
        .into_iter()
        .find(|(kind, _)| *kind != Use::Looked)
        .filter(|(kind, _)| *kind == Use::Moved)?;

    let Parameter { name, cfgs, .. } = param;
    let message = format!("the body consumes `{name}`, so a second attempt would not have it");
    let note = match name.to_string().as_str() {
        "self" | "__self" => "take `&self`, or pass on `self.clone()`".into(),
        _ => format!("add `clone({name})` to the attribute, to give each attempt its own copy"),
    };
    let mut used = name.clone();
    used.set_span(name.span().located_at(place));
    let reference = quote::quote_spanned!(place=> &#used);
    Some(quote! {
        #cfgs
        {
            #[diagnostic::on_unimplemented(message = #message, label = "moved here", note = #note)]
            trait Reusable<How> {}
            #[diagnostic::do_not_recommend]
            impl<T: ::core::marker::Copy> Reusable<((),)> for T {}
            #[diagnostic::do_not_recommend]
            impl<T: ?::core::marker::Sized> Reusable<()> for &mut T {}
            fn reused<How>(_: &impl Reusable<How>) {}
            reused(#reference);
        }
    })
}

#[derive(PartialEq)]
enum Use {
    /// A field or a method is reached through it, or it is borrowed in an argument list.
    Looked,
    Moved,
    Assigned,
    /// It may be a pattern that hides the argument from here on.
    Unclear,
}

/// Lists the uses of `name` in order. `is_call` says that `group` holds the arguments of a call.
fn collect(group: &Group, name: &Ident, is_call: bool, uses: &mut Vec<(Use, Span)>) {
    let tokens: Vec<_> = group.stream().into_iter().collect();
    for (at, token) in tokens.iter().enumerate() {
        let (before, after) = (&tokens[..at], &tokens[at + 1..]);
        let follows = |punct| before.last().is_some_and(|it| is_punct(it, punct));
        let in_macro = |word| follows('!') && matches!(before, [.., it, _] if is_word(it, word));
        match token {
            TokenTree::Group(inner) if in_macro("vec") => collect(inner, name, true, uses),
            // What a macro does with its tokens, or whether a `#[cfg]` keeps them, is not known.
            TokenTree::Group(inner) if follows('#') || follows('!') => {
                let may_bind = follows('#') || in_macro("select") || in_macro("pin");
                uses.extend(may_bind.then(|| (Use::Unclear, inner.span())));
            }
            TokenTree::Group(inner) => {
                let is_tail = after.is_empty() && group.delimiter() == Delimiter::Brace;
                let is_call =
                    inner.delimiter() == Delimiter::Parenthesis && ends_in_callee(before, is_tail);
                collect(inner, name, is_call, uses);
            }
            TokenTree::Ident(ident) if ident == name && !follows('.') => {
                uses.push((classify(before, after, is_call), ident.span()));
            }
            _ => {}
        }
    }
}

/// Functions start in lower case. A capital starts a pattern too, but not at the end of a block.
fn ends_in_callee(before: &[TokenTree], is_tail: bool) -> bool {
    const KEYWORDS: [&str; 9] =
        ["let", "for", "if", "in", "match", "while", "mut", "return", "else"];
    match before {
        [.., keyword, _] if is_word(keyword, "fn") => false,
        [.., TokenTree::Ident(callee)] => {
            let callee = callee.to_string();
            is_tail
                || !callee.starts_with(char::is_uppercase) && !KEYWORDS.contains(&callee.as_str())
        }
        _ => false,
    }
}

fn classify(before: &[TokenTree], after: &[TokenTree], is_call: bool) -> Use {
    let separates = |token: Option<&TokenTree>| token.is_none_or(|it| is_punct(it, ','));
    // Between the bars of a closure, commas separate patterns.
    let ends_argument =
        is_call && separates(after.first()) && !before.iter().any(|it| is_punct(it, '|'));
    match (before, after) {
        (_, [dot, method, ..]) if is_punct(dot, '.') && takes_self(method) => Use::Moved,
        (_, [dot, ..]) if is_punct(dot, '.') => Use::Looked,
        (_, [equals, ..]) if is_punct(equals, '=') => Use::Assigned,
        ([.., keyword], [TokenTree::Group(body), ..])
            if is_word(keyword, "in") && body.delimiter() == Delimiter::Brace =>
        {
            Use::Moved
        }
        ([.., keyword, target, equals], [end, ..])
            if is_word(keyword, "let")
                && !is_word(target, "_")
                && is_punct(equals, '=')
                && is_punct(end, ';') =>
        {
            Use::Moved
        }
        _ if ends_argument && separates(before.last()) => Use::Moved,
        ([.., borrow], _) if ends_argument && is_punct(borrow, '&') => Use::Looked,
        _ => Use::Unclear,
    }
}

/// By convention. `into_iter` is left out, since on an `Arc<[T]>` it only borrows.
fn takes_self(method: &TokenTree) -> bool {
    let method = method.to_string();
    method == "into" || method.starts_with("into_") && method != "into_iter"
}
