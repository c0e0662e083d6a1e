//! The names that a function's parameters bind, and how each reaches an attempt.

use super::returns::{is_primitive, unwrapped};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Attribute, FnArg, Pat, ReceiverKind, Signature, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    /// A shared reference or a primitive, which any number of attempts can copy.
    Copied,
    MutRef,
    Owned,
}

pub struct Param {
    pub name: Ident,
    pub passing: Passing,
    /// Its `#[cfg]`s, which every statement that names it needs too.
    pub cfgs: TokenStream,
}

impl Param {
    /// Under `#[async_trait]`, the body knows `self` as `__self`.
    pub fn all(signature: &Signature, renames_self: bool) -> Vec<Self> {
        let mut params = Vec::new();
        for input in &signature.inputs {
            match input {
                FnArg::Receiver(receiver) => params.push(Self {
                    name: Ident::new(
                        if renames_self { "__self" } else { "self" },
                        receiver.self_token.span,
                    ),
                    passing: match &receiver.kind {
                        ReceiverKind::Reference(_, _, None) => Passing::Copied,
                        ReceiverKind::Reference(..) => Passing::MutRef,
                        ReceiverKind::Typed(_, ty) => passing(ty),
                        _ => Passing::Owned,
                    },
                    cfgs: cfgs(&receiver.attrs),
                }),
                FnArg::Typed(typed) => {
                    let is_whole =
                        matches!(&*typed.pat, Pat::Ident(binding) if binding.by_ref.is_none());
                    let passing = if is_whole { passing(&typed.ty) } else { Passing::Owned };
                    bindings(&typed.pat, &mut |name| {
                        params.push(Self { name: name.clone(), passing, cfgs: cfgs(&typed.attrs) });
                    });
                }
            }
        }
        params
    }

    /// Statements for before the loop and for inside each async attempt, which make the attempt
    /// hold this by `&mut`. One that only reads would hold a `&`, which is `Send` only if the value
    /// is `Sync`.
    pub fn borrow_mutably(&self) -> (TokenStream, TokenStream) {
        let Self { name, cfgs, .. } = self;
        match self.passing {
            Passing::Copied => Default::default(),
            Passing::MutRef => (quote!(), quote!(#cfgs let _ = &mut *#name;)),
            Passing::Owned if name == "self" => (quote!(), quote!(let _ = &mut #name;)),
            Passing::Owned => {
                (quote!(#cfgs let mut #name = #name;), quote!(#cfgs let _ = &mut #name;))
            }
        }
    }
}

fn passing(ty: &Type) -> Passing {
    match unwrapped(ty) {
        Type::Reference(reference) if reference.mutability.is_some() => Passing::MutRef,
        Type::Reference(_) => Passing::Copied,
        other if is_primitive(other) => Passing::Copied,
        _ => Passing::Owned,
    }
}

fn cfgs(attributes: &[Attribute]) -> TokenStream {
    let cfgs = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#cfgs)*)
}

fn bindings<'a>(pattern: &'a Pat, found: &mut dyn FnMut(&'a Ident)) {
    let parts: Vec<&Pat> = match pattern {
        // A capital starts the name of a unit struct, which binds nothing.
        Pat::Ident(binding) if !binding.ident.to_string().starts_with(char::is_uppercase) => {
            return found(&binding.ident);
        }
        Pat::Paren(paren) => vec![&paren.pat],
        Pat::Reference(reference) => vec![&reference.pat],
        Pat::Slice(slice) => slice.elems.iter().collect(),
        Pat::Struct(record) => record.fields.iter().map(|field| &*field.pat).collect(),
        Pat::Tuple(tuple) => tuple.elems.iter().collect(),
        Pat::TupleStruct(tuple) => tuple.elems.iter().collect(),
        _ => return,
    };
    parts.into_iter().for_each(|part| bindings(part, found));
}
