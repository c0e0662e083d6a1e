//! What a signature says that its function gives.

use crate::tokens::{any_token, is_word};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    GenericArgument, Path, PathArguments, ReturnType, Signature, Type, TypeParamBound,
    punctuated::Punctuated, spanned::Spanned, token::Plus,
};

/// How a function gives its output.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Blocking,
    AsyncFn,
    /// `impl Future`
    ImplFuture,
    /// `Pin<Box<dyn Future>>`, or its alias `BoxFuture`.
    BoxedFuture,
}

pub struct Returns {
    pub style: Style,
    /// What the caller has after any `.await`. `None` is `()`, or not written.
    pub output: Option<Type>,
}

impl Returns {
    pub fn of(signature: &Signature) -> Self {
        let written = match &signature.output {
            ReturnType::Type(_, ty) => Some(unwrapped(ty)),
            ReturnType::Default => None,
        };
        let (style, output) = match written {
            _ if signature.asyncness.is_some() => (Style::AsyncFn, written),
            _ => written.and_then(future).unwrap_or((Style::Blocking, written)),
        };
        Self { style, output: output.cloned() }
    }

    /// Where an error about the output belongs.
    pub fn span(&self) -> Span {
        self.output.as_ref().map_or_else(Span::call_site, Spanned::span)
    }

    /// Whether the output is plainly no `Result`. An alias can only be judged by the compiler.
    pub fn is_plainly_no_result(&self) -> bool {
        match &self.output {
            None => matches!(self.style, Style::Blocking | Style::AsyncFn),
            Some(ty @ Type::Path(path)) => {
                let name = last_segment(&path.path).0;
                is_primitive(ty) || matches!(name.as_str(), "Option" | "String" | "Vec" | "Box")
            }
            Some(other) => !matches!(other, Type::Macro(_)),
        }
    }
}

/// `body` as the tail of a closure or an async block, which learns its type from a `return` that
/// never runs. Without that, `?` and coercions such as `Ok(Box::new(x))` do not compile.
pub fn typed_tail(krate: &TokenStream, output: Option<&Type>, body: impl ToTokens) -> TokenStream {
    let ty = match output {
        Some(Type::Never(_)) => return body.into_token_stream(),
        None => quote!(_),
        Some(ty) => without_impl_trait(ty.to_token_stream()),
    };
    // As an `else`, the body's braces draw no `unused_braces` warning. The `return` must come
    // before that `if`, which would otherwise not pass the type on to its branches.
    quote!({
        if false { return #krate::__private::declared::<#ty>(); }
        if false { #krate::__private::declared() } else #body
    })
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
                super::function::regroup(&group, replace_impl_trait(group.stream(), replacement))
                    .to_tokens(&mut output);
            }
            other => other.to_tokens(&mut output),
        }
    }
    output
}

fn future(ty: &Type) -> Option<(Style, Option<&Type>)> {
    let path = match ty {
        Type::ImplTrait(bounds) => {
            return Some((Style::ImplFuture, future_output(&bounds.bounds)?));
        }
        Type::Path(path) => &path.path,
        _ => return None,
    };
    let output = match last_segment(path) {
        (name, output) if name.ends_with("BoxFuture") => output,
        (name, Some(Type::Path(boxed))) if name == "Pin" => match last_segment(&boxed.path) {
            (name, Some(Type::TraitObject(object))) if name == "Box" => {
                future_output(&object.bounds)?
            }
            (name, Some(Type::ImplTrait(opaque))) if name == "Box" => {
                future_output(&opaque.bounds)?
            }
            _ => return None,
        },
        _ => return None,
    };
    Some((Style::BoxedFuture, output))
}

/// `Some` if one of the bounds is `Future`, with its `Output` if that is written.
fn future_output(bounds: &Punctuated<TypeParamBound, Plus>) -> Option<Option<&Type>> {
    bounds.iter().find_map(|bound| match bound {
        TypeParamBound::Trait(bound) => {
            Some(last_segment(&bound.path)).filter(|it| it.0 == "Future").map(|it| it.1)
        }
        _ => None,
    })
}

/// The last name in a path, and the last type in its angle brackets.
fn last_segment(path: &Path) -> (String, Option<&Type>) {
    let Some(segment) = path.segments.last() else { return Default::default() };
    let ty = match &segment.arguments {
        PathArguments::AngleBracketed(arguments) => {
            arguments.args.iter().rev().find_map(|argument| match argument {
                GenericArgument::Type(ty) => Some(unwrapped(ty)),
                GenericArgument::AssocType(assoc) => Some(unwrapped(&assoc.ty)),
                _ => None,
            })
        }
        _ => None,
    };
    (segment.ident.to_string(), ty)
}

pub fn unwrapped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => unwrapped(&group.elem),
        Type::Paren(paren) => unwrapped(&paren.elem),
        _ => ty,
    }
}

pub fn is_primitive(ty: &Type) -> bool {
    const PRIMITIVES: [&str; 16] = [
        "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16",
        "u32", "u64", "u128", "usize",
    ];
    let Type::Path(path) = ty else { return false };
    path.path.get_ident().is_some_and(|name| PRIMITIVES.contains(&name.to_string().as_str()))
}
