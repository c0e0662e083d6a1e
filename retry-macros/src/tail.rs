//! Tells the compiler the type of a body that has been moved into a closure or an async block.
//! Here and in all of the attribute's output, `__retry` is an alias of the library's `__private`.

use crate::tokens::{any_token, is_word, regroup};
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Type, spanned::Spanned};

/// The statements of a closure or an async block that runs `body`. It learns its type from a `return` that
/// never runs. Without that, `?` and coercions such as `Ok(Box::new(x))` do not compile.
pub fn typed_tail(output: Option<&Type>, body: &Group) -> TokenStream {
    let ty = match output {
        Some(Type::Never(_)) => return body.stream(),
        None => quote!(_),
        Some(ty) => without_impl_trait(ty.to_token_stream()),
    };
    // As an `else`, the body's braces cause no `unused_braces` warning. The `return` must come
    // before that `if`, which would otherwise not pass the type on to its branches.
    // At the type's place, so that a fault of the type is reported there, and once.
    let place = output.map_or_else(Span::call_site, |it| Span::call_site().located_at(it.span()));
    let declared = quote_spanned!(place=> __retry::declared::<#ty>());
    quote! {
        if false { return #declared; }
        if false { __retry::declared() } else #body
    }
}

/// Replaces each `impl Bounds` by `_`.
pub fn without_impl_trait(ty: TokenStream) -> TokenStream {
    replace_impl_trait(ty, &quote!(_))
}

pub fn mentions_impl(ty: &Type) -> bool {
    any_token(ty.to_token_stream(), &|token| is_word(token, "impl"))
}

pub fn replace_impl_trait(ty: TokenStream, replacement: &TokenStream) -> TokenStream {
    let mut output = TokenStream::new();
    // The depth of `<` inside the bounds that are being skipped.
    let mut skipping = None;
    let mut after_minus = false;
    for token in ty {
        let punct = if let TokenTree::Punct(punct) = &token { Some(punct.as_char()) } else { None };
        skipping = match (skipping, punct) {
            (Some(depth), Some('>')) if after_minus => Some(depth),
            (Some(0), Some('>' | ',' | ';')) => None,
            (Some(depth), Some('<')) => Some(depth + 1),
            (Some(depth), Some('>')) => Some(depth - 1),
            (unchanged, _) => unchanged,
        };
        after_minus = punct == Some('-');
        match token {
            _ if skipping.is_some() => {}
            TokenTree::Ident(word) if word == "impl" => {
                output.extend(replacement.clone());
                skipping = Some(0_u32);
            }
            TokenTree::Group(group) => {
                regroup(&group, replace_impl_trait(group.stream(), replacement))
                    .to_tokens(&mut output);
            }
            other => other.to_tokens(&mut output),
        }
    }
    output
}
