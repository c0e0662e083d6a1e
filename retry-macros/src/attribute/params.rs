//! The names that a function's parameters bind, and how each reaches an attempt.

use super::{
    body::async_trait_prologue,
    function::Function,
    returns::{is_primitive, unwrapped},
};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, Expr, FnArg, Pat, PatIdent, ReceiverKind, Stmt, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    /// A shared reference or a primitive, which any number of attempts can copy.
    Copied,
    MutRef,
    Owned,
}

pub struct Parameter {
    pub name: Ident,
    pub passing: Passing,
    /// Whether it is bound with `mut` or `ref mut`, so that one attempt can change it for the next.
    pub is_mut: bool,
    /// Its `#[cfg]`s, which every statement that names it needs too.
    pub cfgs: TokenStream,
}

impl Parameter {
    pub fn all(function: &Function) -> Vec<Self> {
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
                    let (whole, cfgs) = (passing(&typed.ty), cfgs(&typed.attrs));
                    params.extend(Self::bound_by(&typed.pat, whole, &cfgs));
                }
            }
        }
        if function.is_from_async_trait() {
            let prologue = async_trait_prologue(&function.body).unwrap_or_default();
            follow_async_trait(&mut params, &prologue);
        }
        params
    }

    /// The names in `pattern`, for an argument that is passed as `whole` says.
    fn bound_by(pattern: &Pat, whole: Passing, cfgs: &TokenStream) -> Vec<Self> {
        let mut params = Vec::new();
        bindings(pattern, &mut |binding| {
            let (passing, is_mut) = match (&binding.by_ref, binding.mutability.is_some()) {
                // Into an argument that is `&mut` already, this is no more than a reborrow.
                (Some(_), true) => (Passing::MutRef, whole != Passing::MutRef),
                (None, is_mut) if matches!(pattern, Pat::Ident(it) if it.ident == binding.ident) => {
                    (whole, is_mut)
                }
                (_, is_mut) => (Passing::Owned, is_mut),
            };
            params.push(Self { name: binding.ident.clone(), passing, is_mut, cfgs: cfgs.clone() });
        });
        params
    }

    /// The name as the user wrote it, before `#[async_trait]` renamed `self`.
    pub fn written_name(&self) -> String {
        if self.name == "__self" { "self".into() } else { self.name.to_string() }
    }

    /// Statements for before the loop and for inside each async attempt, which make the attempt
    /// hold this by `&mut`. One that only reads would hold a `&`, which is `Send` only if the value
    /// is `Sync`.
    pub fn borrow_mutably(&self) -> (TokenStream, TokenStream) {
        let Self { name, cfgs, .. } = self;
        let rebinds = self.passing == Passing::Owned && !self.is_mut && name != "self";
        let deref = (self.passing == Passing::MutRef).then(|| quote!(*));
        let rebind = if rebinds { quote!(#cfgs let mut #name = #name;) } else { quote!() };
        (rebind, quote!(#cfgs let _ = &mut #deref #name;))
    }
}

/// `#[async_trait]` takes each `mut` and each pattern out of the signature, and binds them in a
/// prologue: `let mut __self = self;`, `let mut a = a;`, `let (a, b) = { …; __arg1 };`.
fn follow_async_trait(params: &mut Vec<Parameter>, prologue: &[Stmt]) {
    for statement in prologue {
        let Stmt::Local(local) = statement else { continue };
        let source = match local.init.as_ref().map(|init| &*init.expr) {
            Some(Expr::Block(block)) => block.block.stmts.last().to_token_stream(),
            other => other.to_token_stream(),
        };
        let Some(at) = params.iter().position(|param| param.name == source.to_string()) else {
            continue;
        };
        let Parameter { name, passing, cfgs, .. } = &params[at];
        let mut rebound = Parameter::bound_by(&local.pat, *passing, cfgs);
        // It writes `let mut __self` for a `&mut self` too.
        if name == "self" && *passing == Passing::MutRef {
            rebound.iter_mut().for_each(|param| param.is_mut = false);
        }
        params.splice(at..=at, rebound);
    }
    params.retain(|param| !param.name.to_string().starts_with("__arg"));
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
            found(binding);
            binding.subpat.iter().map(|(_, inner)| &**inner).collect()
        }
        // Every case binds the same names.
        Pat::Or(or) => or.cases.iter().take(1).collect(),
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
