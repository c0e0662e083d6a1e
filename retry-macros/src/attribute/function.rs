//! The annotated function. Only its signature is parsed: the body stays tokens, so a half-typed one
//! expands as well as a finished one, and a long one costs nothing.

use super::body::wrap_inside_tokio;
use crate::{
    errors::Errors,
    tokens::{braces, is_punct, regroup},
};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::mem;
use syn::{
    Attribute, ReturnType, Signature, Token, Type, Visibility,
    parse::{ParseStream, Parser},
};

pub struct Function {
    /// The attributes and the visibility.
    lead: TokenStream,
    pub signature: Signature,
    /// What stays first in the function whichever body it is given, such as `#![…]`.
    pub prologue: TokenStream,
    pub body: Group,
    /// Its `#[track_caller]`.
    pub track_caller: Option<Attribute>,
    /// The blocking body that `#[tokio::main]` or `#[tokio::test]` has written, if one expanded
    /// first. `signature` and `body` are then those of the `async fn` that the user wrote.
    tokio_body: Option<Group>,
}

impl Function {
    pub fn parse(item: TokenStream, errors: &mut Errors) -> Option<Self> {
        let mut head: Vec<_> = item.into_iter().collect();
        let last = head.pop()?;
        let parse_head = |input: ParseStream<'_>| {
            let attributes = Attribute::parse_outer(input)?;
            let visibility: Visibility = input.parse()?;
            let default: Option<Token![default]> = input.parse()?;
            let lead = quote!(#(#attributes)* #visibility #default);
            let track_caller = attributes.into_iter().find(|it| it.path().is_ident("track_caller"));
            Ok((lead, track_caller, input.parse::<Signature>()?))
        };
        let Ok((lead, track_caller, mut signature)) = parse_head.parse2(head.into_iter().collect())
        else {
            let help = "put it on each function or method that needs it";
            errors.add(&TokenStream::new(), "`#[retry]` goes on a function", help);
            return None;
        };
        let Some(body) = braces(last) else {
            let help = "put it on the methods that implement this one";
            errors.add(&signature, "`#[retry]` needs a function with a body", help);
            return None;
        };
        if let Some(constness) = &signature.constness {
            errors.add(constness, "a `const fn` cannot retry", "remove `const`, or the attribute");
            return None;
        }
        let (prologue, mut body) = split_inner_attributes(&body);
        let mut tokio_body = None;
        if let Some(written) = block_inside_tokio(&body).filter(|_| signature.asyncness.is_none()) {
            signature.asyncness = Some(Default::default());
            tokio_body = Some(mem::replace(&mut body, written));
        }
        Some(Self { lead, signature, prologue, body, track_caller, tokio_body })
    }

    /// The function with `statements` for a body.
    pub fn with_body(mut self, mut statements: TokenStream) -> TokenStream {
        if let Some(blocking) = &self.tokio_body {
            self.signature.asyncness = None;
            statements =
                wrap_inside_tokio(blocking, &mut |_| statements.clone()).into_token_stream();
        }
        let Self { lead, signature, prologue, .. } = &self;
        let body = regroup(&self.body, quote!(#prologue #statements));
        quote!(#lead #signature #body)
    }

    pub fn return_type(&self) -> Option<&Type> {
        if let ReturnType::Type(_, ty) = &self.signature.output { Some(ty) } else { None }
    }

    /// Whether `#[async_trait]`, which expands first, has turned an `async fn` into this.
    pub fn is_from_async_trait(&self) -> bool {
        self.signature.generics.lifetimes().any(|param| param.lifetime.ident == "async_trait")
    }

    /// `name (module:line)`, which tells the function from all others in events and nested calls.
    pub fn label(&self) -> TokenStream {
        let name = format!("{} (", syn::ext::IdentExt::unraw(&self.signature.ident));
        quote!(::core::concat!(#name, ::core::module_path!(), ":", ::core::line!(), ")"))
    }
}

fn block_inside_tokio(body: &Group) -> Option<Group> {
    let mut found = None;
    wrap_inside_tokio(body, &mut |block| found.insert(block.clone()).stream());
    found
}

/// `#![…]` must stay first in the function's own block.
fn split_inner_attributes(body: &Group) -> (TokenStream, Group) {
    let tokens: Vec<_> = body.stream().into_iter().collect();
    let is_attribute =
        |three: &&[TokenTree]| matches!(three, [a, b, _] if is_punct(a, '#') && is_punct(b, '!'));
    let (attributes, rest) = tokens.split_at(3 * tokens.chunks(3).take_while(is_attribute).count());
    let rest = if attributes.is_empty() { body.clone() } else { regroup(body, quote!(#(#rest)*)) };
    (quote!(#(#attributes)*), rest)
}
