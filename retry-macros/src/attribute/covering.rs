//! Extends an override to the lazy values that its function returns: futures, streams and iterators,
//! which do their work after the call. To "cover" one is to wrap it so that the override applies
//! whenever it is polled.
//!
//! An `impl Trait` may become any type, so this file wraps it by what its bounds say. A type with a
//! name may be an alias, so the compiler picks what to do with it: see `returned` in the runtime.

use super::returns::{
    associated, held_by, is_primitive, name_and_arguments, pinned_box, traits, unwrapped,
};
use crate::tokens::{local, located};
use crate::{errors::Errors, keys::Keys, tail::without_impl_trait};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{PathSegment, Type, TypeImplTrait, TypeTuple, parse_quote, spanned::Spanned};

#[derive(Clone, Copy, PartialEq)]
enum LazyKind {
    Future,
    TryFuture,
    IntoFuture,
    Stream,
    TryStream,
    Iterator,
    IntoIterator,
    Closure,
}

impl LazyKind {
    fn of(bound: &PathSegment) -> Option<Self> {
        Some(match bound.ident.to_string().as_str() {
            "Future" | "FusedFuture" | "FutureExt" => Self::Future,
            "TryFuture" | "TryFutureExt" => Self::TryFuture,
            "IntoFuture" => Self::IntoFuture,
            "Stream" | "FusedStream" | "StreamExt" => Self::Stream,
            "TryStream" | "TryStreamExt" => Self::TryStream,
            "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator" | "FusedIterator" => {
                Self::Iterator
            }
            "IntoIterator" => Self::IntoIterator,
            "Fn" | "FnMut" | "FnOnce" | "AsyncFn" | "AsyncFnMut" | "AsyncFnOnce" => Self::Closure,
            _ => return None,
        })
    }
}

/// The other traits that the wrapper has if the value does. `Captures` is the usual name for a
/// trait that every type has, and that only names a lifetime.
const PASSED_ON: [&str; 9] =
    ["Send", "Sync", "Unpin", "Sized", "Clone", "Debug", "UnwindSafe", "RefUnwindSafe", "Captures"];

/// Writes expressions that take the variables [`site`](Self::site) and [`value`](Self::value), and
/// give the value with everything lazy in it covered.
pub struct Covering<'a> {
    allows_uncovered: bool,
    errors: &'a mut Errors,
}

impl<'a> Covering<'a> {
    pub fn new(keys: &Keys, errors: &'a mut Errors) -> Self {
        Self { allows_uncovered: keys.allow_uncovered.is_given(), errors }
    }

    pub fn site() -> TokenStream {
        local("__site").into_token_stream()
    }

    pub fn value() -> TokenStream {
        local("__value").into_token_stream()
    }

    /// For the function's result, where an `Err` is also reported to the override. `None` if
    /// there is nothing to do.
    pub fn result(&mut self, ty: Option<&Type>) -> Option<TokenStream> {
        ty.filter(|ty| !is_plain(ty)).map(|ty| self.cover(ty, true))
    }

    /// The same as a closure, for the output of a future or the items of a stream.
    pub fn closure(&mut self, ty: Option<&Type>, is_result: bool) -> TokenStream {
        let (site, value) = (Self::site(), Self::value());
        let Some(ty) = ty.filter(|ty| !is_plain(ty)) else { return quote!(|_, #value| #value) };
        let (covered, ty) = (self.cover(ty, is_result), without_impl_trait(ty.to_token_stream()));
        // On the parameter, the type would give an elided lifetime another meaning.
        quote!(|#site, #value| { let #value: #ty = #value; #covered })
    }

    fn cover(&mut self, ty: &Type, is_result: bool) -> TokenStream {
        let covered = match unwrapped(ty) {
            plain if is_plain(plain) => return Self::value(),
            Type::Tuple(tuple) => return self.tuple(tuple),
            Type::ImplTrait(opaque) if is_lazy(opaque) => return self.opaque(opaque, is_result),
            other => self.holder(other, is_result).unwrap_or_else(|| self.named(other, is_result)),
        };
        let report = is_result.then(|| self.report());
        quote!({ #report #covered })
    }

    fn report(&self) -> TokenStream {
        let (site, value) = (Self::site(), Self::value());
        quote!(#site.returned(__retry::returned(&#value).is_error(&#value));)
    }

    /// Leaves the choice to the compiler, for the value and, if it is a boxed future, its output.
    fn named(&self, ty: &Type, is_result: bool) -> TokenStream {
        let (site, value) = (Self::site(), Self::value());
        let dispatch = |then: TokenStream| {
            // A refusal is reported at the argument, and belongs on the return type.
            let argument = located(&value, ty.span());
            quote!(__retry::returned(&#value).cover(#site, #argument, #then))
        };
        let report = is_result.then(|| self.report());
        let output = dispatch(quote!(|_, #value| #value));
        let covered = dispatch(quote!(|#site, #value| { #report #output }));
        let refuse = (!self.allows_uncovered).then(|| {
            quote!(
                use __retry::Refuse as _;
            )
        });
        quote!({ #refuse #covered })
    }

    fn tuple(&mut self, tuple: &TypeTuple) -> TokenStream {
        let value = Self::value();
        let names: Vec<_> = (0..tuple.elems.len())
            .map(|at| format_ident!("__part{at}", span = Span::mixed_site()))
            .collect();
        let parts: Vec<_> = tuple.elems.iter().map(|ty| self.cover(ty, false)).collect();
        quote!({ let (#(#names,)*) = #value; (#({ let #value = #names; #parts },)*) })
    }

    /// Reaches into a `Result<…>` or its like for what [`named`](Self::named) cannot handle: a lazy
    /// `impl Trait`, whose type changes, and a tuple, whose parts each need a choice of their own.
    fn holder(&mut self, ty: &Type, is_result: bool) -> Option<TokenStream> {
        let (name, arguments) = name_and_arguments(ty)?;
        let (held, others) = arguments.split_first()?;
        let value = Self::value();
        if let Some(other) = others.iter().find(|other| holds_lazy_impl(other)) {
            let message = "an override reaches only the first type in a `Result` or its like";
            return Some(self.refuse(other, message, "return this value as the `Ok`"));
        }
        let is_known = name.ends_with("Result") || name == "Option" || name == "Vec";
        if !holds_lazy_impl(held) {
            // Rebuilding a `Vec` would cost time even where nothing in it is lazy.
            let has_tuple = is_known && name != "Vec" && leads_to_tuple(held);
            if !has_tuple {
                return None;
            }
        } else if let Some(boxed) = self.boxed_opaque(ty, is_result) {
            return Some(boxed);
        } else if self.allows_uncovered && !is_known {
            return Some(value);
        }
        let covered = self.cover(held, false);
        let holder = located(&value, ty.span());
        Some(quote!(__retry::Holder::map_held(#holder, |#value| #covered)))
    }

    /// `Box<impl …>` and `Pin<Box<impl …>>` are lazy as their contents are.
    fn boxed_opaque(&mut self, ty: &Type, is_result: bool) -> Option<TokenStream> {
        let (constructor, inner) = match pinned_box(ty) {
            Some(inner) => (quote!(pin), inner),
            None => (quote!(new), held_by("Box", ty)?),
        };
        let Type::ImplTrait(opaque) = inner else { return None };
        let covered = self.opaque(opaque, is_result);
        Some(quote!(::std::boxed::Box::#constructor(#covered)))
    }

    fn opaque(&mut self, opaque: &TypeImplTrait, is_result: bool) -> TokenStream {
        let (site, value) = (Self::site(), Self::value());
        let Some(lazy) = traits(&opaque.bounds).into_iter().find_map(LazyKind::of) else {
            return value;
        };
        let is_lost = |bound: &&PathSegment| {
            LazyKind::of(bound).is_none() && !PASSED_ON.iter().any(|name| bound.ident == name)
        };
        if let Some(bound) =
            traits(&opaque.bounds).into_iter().find(is_lost).filter(|_| lazy != LazyKind::Closure)
        {
            let name = &bound.ident;
            let message =
                format!("an override covers this value with a wrapper, which is not `{name}`");
            return self.refuse(bound, &message, "remove this bound");
        }
        let source = match lazy {
            LazyKind::Future | LazyKind::Stream | LazyKind::Iterator => value,
            LazyKind::TryFuture | LazyKind::TryStream => {
                quote!(__retry::Fallible { lazy: #value })
            }
            LazyKind::IntoFuture => quote!(async move { #value.await }),
            LazyKind::IntoIterator => {
                quote!(#site.run(|| ::core::iter::IntoIterator::into_iter(#value)))
            }
            LazyKind::Closure => {
                let message =
                    "an override cannot cover a closure, which runs after the call has ended";
                return self.refuse(
                    opaque,
                    message,
                    "put `#[retry]` on a function that the closure calls",
                );
            }
        };
        let fallible: Option<Type> = associated(&opaque.bounds, "Ok")
            .zip(associated(&opaque.bounds, "Error"))
            .map(|(value, error)| parse_quote!(::core::result::Result<#value, #error>));
        let given = fallible
            .as_ref()
            .or(associated(&opaque.bounds, "Output"))
            .or(associated(&opaque.bounds, "Item"));
        let is_future =
            matches!(lazy, LazyKind::Future | LazyKind::TryFuture | LazyKind::IntoFuture);
        let then = self.closure(given, is_result && is_future);
        quote!(#site.cover(#source, #then))
    }

    /// Reports a value that cannot be covered, unless that is allowed, and gives it unchanged.
    fn refuse(&mut self, place: &dyn ToTokens, message: &str, fix: &str) -> TokenStream {
        if !self.allows_uncovered {
            let help = format!(
                "{fix}; or, if it need not follow this policy, add `allow_uncovered` to the attribute"
            );
            self.errors.add(place, message, &help);
        }
        Self::value()
    }
}

/// Whether `ty` is surely neither a `Result` nor a lazy value that the caller would own.
fn is_plain(ty: &Type) -> bool {
    match unwrapped(ty) {
        Type::Never(_) | Type::Reference(_) | Type::Ptr(_) => true,
        Type::Tuple(tuple) => tuple.elems.iter().all(is_plain),
        other => is_primitive(other),
    }
}

fn is_lazy(opaque: &TypeImplTrait) -> bool {
    traits(&opaque.bounds).into_iter().any(|bound| LazyKind::of(bound).is_some())
}

fn holds_lazy_impl(ty: &Type) -> bool {
    match unwrapped(ty) {
        Type::ImplTrait(opaque) => is_lazy(opaque),
        Type::Tuple(tuple) => tuple.elems.iter().any(holds_lazy_impl),
        other => name_and_arguments(other)
            .is_some_and(|(_, arguments)| arguments.into_iter().any(holds_lazy_impl)),
    }
}

/// Whether `ty` is a tuple that may hold something lazy, or an `Option` of one.
fn leads_to_tuple(ty: &Type) -> bool {
    match name_and_arguments(ty) {
        Some((name, arguments)) => name == "Option" && arguments.into_iter().any(leads_to_tuple),
        None => matches!(ty, Type::Tuple(_)) && !is_plain(ty),
    }
}
