//! `#[retry]` without `rerun`: the body runs once, inside a scope.

use super::{
    body::{returns_only_its_tail, returns_to_breaks, wrap_returned_async_block},
    covering::Covering,
    function::{Function, regroup},
    hosted,
    returns::{Returns, mentions_impl, replace_impl_trait, typed_tail, without_impl_trait},
    settings::{PolicySource, Settings},
};
use crate::errors::Errors;
use proc_macro2::{Group, Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Lifetime, ReturnType, Type, parse_quote, spanned::Spanned};

pub fn expand(settings: &Settings, function: Function, errors: &mut Errors) -> Option<TokenStream> {
    let function = function.starting_with(hosted::check(settings));
    let written = match &function.signature.output {
        ReturnType::Type(_, ty) => Some(&**ty),
        ReturnType::Default => None,
    };
    let mut scope =
        Scope { settings, function: &function, covering: Covering::new(settings, errors) };
    let body = match written {
        _ if function.signature.asyncness.is_some() => scope.awaited(&function.body, written),
        Some(written) => scope
            .inside_returned_box(written)
            .unwrap_or_else(|| scope.blocking(&function.body, Some(written))),
        None => scope.blocking(&function.body, None),
    };

    let (krate, label) = (&settings.krate, function.label());
    let validate = match &settings.policy {
        PolicySource::Literal(_) => None,
        PolicySource::Path(path) => {
            let named = quote_spanned!(path.span()=> &#path);
            Some(quote!(#krate::__private::OverrideRule::require_valid(#named, #label);))
        }
    };
    errors.is_empty().then(|| {
        function.with_body(quote! {
            static __RETRY_ADVICE: #krate::__private::RerunAdvice = #krate::__private::RerunAdvice::new();
            #validate
            #body
        })
    })
}

/// Writes the statements that put a body under the override.
struct Scope<'a> {
    settings: &'a Settings,
    function: &'a Function,
    covering: Covering<'a>,
}

impl Scope<'_> {
    /// An expression for the `&'static Override`.
    fn site(&self) -> TokenStream {
        let (krate, label) = (&self.settings.krate, self.function.label());
        let rule = rule(self.settings, &label);
        quote!((const {
            &#krate::__private::Override { rule: || #rule, function: #label, advice: || &__RETRY_ADVICE }
        }))
    }

    /// For the body of an `async fn` or an async block.
    fn awaited(&mut self, body: &Group, output: Option<&Type>) -> TokenStream {
        let (site, tail) = (self.site(), typed_tail(&self.settings.krate, output, body));
        let then = self.covering.result_closure(output);
        quote!(#site.cover(async move { #tail }, #then).await)
    }

    /// For a body whose only way out is `Box::pin(async {…})`. Covering the block inside its box
    /// saves a second box, and keeps the shape that other macros look for.
    fn inside_returned_box(&mut self, written: &Type) -> Option<TokenStream> {
        let Function { signature, body, .. } = self.function;
        let output = if self.function.is_from_async_trait() {
            Returns::of(signature).output?
        } else if mentions_impl(written) {
            return None;
        } else {
            // The parameters of an alias need not be its output, as in `BoxFuture<T, E>`.
            parse_quote!(<#written as ::core::future::IntoFuture>::Output)
        };
        if !returns_only_its_tail(body) {
            return None;
        }
        let covered =
            wrap_returned_async_block(body, &mut |block| self.awaited(block, Some(&output)))?;
        Some(match self.function.is_from_async_trait() {
            true => covered,
            false => self.run(&regroup(body, covered), Some(written), None),
        })
    }

    fn blocking(&mut self, body: &Group, written: Option<&Type>) -> TokenStream {
        let covered = self.covering.result(written);
        self.run(body, written, covered)
    }

    /// Runs `body` in the scope, then gives its value, or `finish`, which is an expression of it.
    fn run(
        &self,
        body: &Group,
        written: Option<&Type>,
        finish: Option<TokenStream>,
    ) -> TokenStream {
        let krate = &self.settings.krate;
        let (site, value, constant) = (Covering::site(), Covering::value(), self.site());
        let never_returns = matches!(written, Some(Type::Never(_)));
        if self.function.track_caller.is_none() {
            let tail = typed_tail(krate, written, body);
            if finish.is_none() {
                return quote!(#constant.run(move || #tail));
            }
            return quote! {
                let #site = #constant;
                let #value = #site.run(move || #tail);
                #finish
            };
        }

        // A closure cannot be `#[track_caller]`, so the body stays in the function itself.
        let entered = Ident::new("__entered", Span::mixed_site());
        if never_returns {
            return quote!(let #entered = #constant.enter(false); #body);
        }
        let finish = finish.unwrap_or_else(Covering::value);
        let label = Lifetime::new("'__body", Span::mixed_site());
        let ty = written.map_or(quote!(()), |ty| without_impl_trait(ty.to_token_stream()));
        // With `()` for each `impl Trait`, which is unknown until the body has been read.
        let known =
            written.map_or(quote!(()), |ty| replace_impl_trait(ty.to_token_stream(), &quote!(())));
        let body = regroup(body, returns_to_breaks(body.stream(), &label));
        quote! {
            let #site = #constant;
            let #entered = #site.enter(#krate::__private::returning::<#known>().is_result());
            let #value: #ty = #label: {
                if false { break #label #krate::__private::declared::<#ty>(); }
                if false { #krate::__private::declared() } else #body
            };
            #entered.leave();
            #finish
        }
    }
}

/// An expression for the override's `NamedPolicy`.
fn rule(settings: &Settings, label: &TokenStream) -> TokenStream {
    let Settings { krate, keys, .. } = settings;
    let (name, priority) = (keys.string("name"), keys.expr("priority"));
    let predicate = settings.applies_when.as_ref().map(|it| settings.codegen().const_predicate(it));
    match &settings.policy {
        PolicySource::Literal(policy) => {
            let name = name.map_or_else(|| label.clone(), |name| quote!(#name));
            let priority =
                priority.map_or_else(|| quote!(::core::primitive::u32::MAX), |it| quote!(#it));
            let predicate = predicate.unwrap_or_else(|| quote!(#krate::Predicate::always()));
            let policy = settings.codegen().const_policy(policy);
            quote!(#krate::constant::named(const {
                &#krate::constant::Rule::new(#name, #priority, #predicate, #policy)
            }))
        }
        PolicySource::Path(path) => {
            let named = quote_spanned!(path.span()=> &#path);
            let mut rule = quote!(#krate::__private::OverrideRule::rule(#named, #label));
            if let Some(name) = name {
                rule = quote!(#krate::__private::renamed(&#rule, #name));
            }
            let (priority, predicate) = (priority.iter(), predicate.iter());
            quote!(#rule #(.with_priority(#priority))* #(.applies_when(#predicate))*)
        }
    }
}
