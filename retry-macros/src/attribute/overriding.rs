//! `#[retry]` without `rerun`: the body runs once, inside a scope.

use super::{
    body::wrap_returned_async_block,
    function::{Function, regroup},
    hosted,
    returns::{Returns, Style, typed_tail},
    settings::{PolicySource, Settings},
};
use proc_macro2::{Group, TokenStream};
use quote::{quote, quote_spanned};
use syn::{ReturnType, spanned::Spanned};

pub fn expand(settings: &Settings, function: Function) -> TokenStream {
    let function = function.starting_with(hosted::check(settings));
    let krate = &settings.krate;
    let label = function.label();
    let rule = rule(settings, &label);
    let site =
        quote!((const { &#krate::__private::Override { rule: || #rule, function: #label } }));

    let written = match &function.signature.output {
        ReturnType::Type(_, ty) => Some(&**ty),
        ReturnType::Default => None,
    };
    let tail = |body: &Group| typed_tail(krate, written, body);
    let run = |body: &Group| {
        let tail = tail(body);
        quote!(#site.run(move || #tail))
    };
    let scope_returned_block = || {
        wrap_returned_async_block(
            &function.body,
            &mut |block| quote!(#site.wrap(async move #block).await),
        )
    };
    let whole = || run(&function.body);
    function.with_body(match Returns::of(&function.signature).style {
        Style::AsyncFn => {
            let tail = tail(&function.body);
            quote!(#site.wrap(async move { #tail }).await)
        }
        Style::ImplFuture => {
            let future = whole();
            quote!(#site.wrap(#future))
        }
        // Inside its box, which saves a second one and keeps the shape that other macros look for.
        Style::BoxedFuture if function.is_from_async_trait() => {
            scope_returned_block().unwrap_or_else(whole)
        }
        Style::BoxedFuture => {
            let future = whole();
            quote!(::std::boxed::Box::pin(#site.wrap(#future)))
        }
        // An alias such as `Self::Future` shows itself to be a future only by the body's tail.
        Style::Blocking => {
            scope_returned_block().map_or_else(whole, |body| run(&regroup(&function.body, body)))
        }
    })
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
