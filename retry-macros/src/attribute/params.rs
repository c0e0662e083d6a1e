//! The names that a function's parameters bind, and how each reaches an attempt.

use super::{
    function::Function,
    returns::{is_primitive, unwrapped},
};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Attribute, FnArg, Pat, PatIdent, ReceiverKind, Type};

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
    pub is_mut: bool,
    /// Its `#[cfg]`s, which every statement that names it needs too.
    pub cfgs: TokenStream,
}

impl Param {
    pub fn all(function: &Function, body_text: &str) -> Vec<Self> {
        let mut params = Vec::new();
        for input in &function.signature.inputs {
            match input {
                FnArg::Receiver(receiver) => params.push(Self {
                    name: Ident::new("self", receiver.self_token.span),
                    passing: match &receiver.kind {
                        ReceiverKind::Reference(_, _, None) => Passing::Copied,
                        ReceiverKind::Reference(..) => Passing::MutRef,
                        ReceiverKind::Typed(_, ty) => passing(ty),
                        _ => Passing::Owned,
                    },
                    is_mut: receiver.mutability.is_some(),
                    cfgs: cfgs(&receiver.attrs),
                }),
                FnArg::Typed(typed) => {
                    let is_whole = matches!(&*typed.pat, Pat::Ident(it) if it.by_ref.is_none());
                    bindings(&typed.pat, &mut |binding| {
                        params.push(Self {
                            name: binding.ident.clone(),
                            passing: if is_whole { passing(&typed.ty) } else { Passing::Owned },
                            is_mut: binding.mutability.is_some() && binding.by_ref.is_none(),
                            cfgs: cfgs(&typed.attrs),
                        });
                    });
                }
            }
        }
        if function.is_from_async_trait() {
            follow_async_trait(&mut params, body_text);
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
            Passing::Owned if self.is_mut || name == "self" => {
                (quote!(), quote!(#cfgs let _ = &mut #name;))
            }
            Passing::Owned => {
                (quote!(#cfgs let mut #name = #name;), quote!(#cfgs let _ = &mut #name;))
            }
        }
    }
}

/// `#[async_trait]` binds the parameters anew inside the body: `self` as `__self`, each `mut` with
/// its new binding, and a pattern from a stand-in that is then gone.
fn follow_async_trait(params: &mut Vec<Param>, body_text: &str) {
    let text: String = body_text.split_whitespace().collect();
    params.retain(|param| !param.name.to_string().starts_with("__arg"));
    for param in params {
        let original = param.name.to_string();
        if original == "self" {
            param.name = Ident::new("__self", param.name.span());
        }
        param.is_mut = text.contains(&format!("letmut{}={original};", param.name));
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

fn bindings<'a>(pattern: &'a Pat, found: &mut dyn FnMut(&'a PatIdent)) {
    let parts: Vec<&Pat> = match pattern {
        // A capital starts the name of a unit struct, which binds nothing.
        Pat::Ident(binding) if !binding.ident.to_string().starts_with(char::is_uppercase) => {
            return found(binding);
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
