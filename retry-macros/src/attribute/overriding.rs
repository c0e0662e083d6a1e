//! `#[retry]` without `rerun`: the body runs once, inside a scope.

use super::{
    body::{returns_only_its_tail, returns_to_breaks, wrap_returned_async_block},
    covering::Covering,
    function::Function,
    hosted,
    returns::Returns,
};
use crate::{
    errors::Errors,
    keys::{Keys, PolicySource},
    literal::Codegen,
    tail::{mentions_impl, replace_impl_trait, typed_tail, without_impl_trait},
    tokens::{local, regroup},
};
use proc_macro2::{Group, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Lifetime, Type, parse_quote, spanned::Spanned};

/// Where the function's work happens, with the code from [`Covering`] for its result.
pub enum OverrideShape {
    /// With an expression that is applied to the result, if one is needed.
    Blocking(Option<TokenStream>),
    /// With a closure that is applied to the output.
    Async(TokenStream),
    /// The body's only way out is `Box::pin(async {…})`, with this output. Wrapping the block inside
    /// that box saves a second box, and keeps the shape that other macros look for.
    InsideBox(TokenStream, Box<Type>),
}

impl OverrideShape {
    /// Reports each returned value that an override cannot reach.
    pub fn check(keys: &Keys, function: &Function, errors: &mut Errors) -> Self {
        let (mut covering, written) = (Covering::new(keys, errors), function.return_type());
        if function.signature.asyncness.is_some() {
            Self::Async(covering.closure(written, true))
        } else if let Some(output) = boxed_output(keys, function) {
            Self::InsideBox(covering.closure(Some(&output), true), output)
        } else {
            Self::Blocking(covering.result(written))
        }
    }
}

/// The output of the async block, for a function of the shape [`OverrideShape::InsideBox`].
fn boxed_output(keys: &Keys, function: &Function) -> Option<Box<Type>> {
    let written = function.return_type().filter(|_| returns_only_its_tail(&function.body))?;
    if function.is_from_async_trait() {
        return Returns::of(function).output.map(|output| parse_quote!(#output));
    }
    // A block that the user wrote may lack the `move` that would take a computed override in.
    if matches!(keys.policy.value, Some(PolicySource::Value(_))) {
        return None;
    }
    // The parameters of an alias need not be its output, as in `BoxFuture<T, E>`.
    (!mentions_impl(written))
        .then(|| parse_quote!(<#written as ::core::future::IntoFuture>::Output))
}

pub fn expand(
    keys: &Keys,
    policy: &PolicySource,
    function: Function,
    shape: &OverrideShape,
) -> TokenStream {
    let (krate, label) = (keys.krate(), function.label());
    let (start, handle) = make_override(keys, policy, &label);
    let awaited = |block: &Group, output: Option<&Type>, then: &TokenStream| {
        let tail = typed_tail(output, block);
        quote!(#handle.cover(async move { #tail }, #then).await)
    };
    let blocking = |block: &Group, finish| run(&handle, &function, block, finish);
    let body = match shape {
        OverrideShape::Blocking(finish) => blocking(&function.body, finish.clone()),
        OverrideShape::Async(then) => awaited(&function.body, function.return_type(), then),
        OverrideShape::InsideBox(then, output) => {
            let wrap = &mut |block: &Group| awaited(block, Some(output), then);
            let body = wrap_returned_async_block(&function.body, wrap).into_token_stream();
            match function.is_from_async_trait() {
                true => body,
                false => blocking(&regroup(&function.body, body), None),
            }
        }
    };
    let declared = crate::declaration::site(keys, &function.label(), None);
    let fits_host = hosted::check(&krate, policy);
    function.with_body(quote! {
        use #krate::__private as __retry;
        use #krate::__private::Override as _;
        #declared
        #fits_host
        static __RETRY_ADVICE: __retry::RerunAdvice = __retry::RerunAdvice::new();
        #start
        #body
    })
}

/// A statement that starts each call, if one is needed, and then a reference to the `Override`.
fn make_override(
    keys: &Keys,
    policy: &PolicySource,
    label: &TokenStream,
) -> (Option<TokenStream>, TokenStream) {
    let rule = rule(keys, policy, label);
    let site = |rule| quote!(__retry::OverrideSite { rule: #rule, function: #label, advice: || &__RETRY_ADVICE });
    if let PolicySource::Value(_) = policy {
        // A statement of its own, so that the expression's borrows and locks end before the body.
        let (computed, site) = (local("__computed"), site(rule));
        return (Some(quote!(let #computed = __retry::computed(#site);)), quote!((&#computed)));
    }
    let site = site(quote!(|| #rule));
    let validate =
        policy.reference().map(|it| quote!(__retry::OverrideRule::require_valid(#it, #label);));
    (validate, quote!((const { &__retry::ConstantOverride { site: &#site } })))
}

/// Runs `body` under the override that `handle` refers to. The result is its value, or `finish` applied to it.
fn run(
    handle: &TokenStream,
    function: &Function,
    body: &Group,
    finish: Option<TokenStream>,
) -> TokenStream {
    let (site, value, written) = (Covering::site(), Covering::value(), function.return_type());
    let never_returns = matches!(written, Some(Type::Never(_)));
    if function.track_caller.is_none() {
        let tail = typed_tail(written, body);
        if finish.is_none() {
            return quote!(#handle.run(move || { #tail }));
        }
        return quote! {
            let #site = #handle;
            let #value = #site.run(move || { #tail });
            #finish
        };
    }

    // A closure cannot be `#[track_caller]`, so the body stays in the function itself.
    let entered = local("__entered");
    if never_returns {
        return quote!(let #entered = #handle.enter(false); #body);
    }
    let finish = finish.unwrap_or_else(Covering::value);
    let label = Lifetime::new("'__body", Span::mixed_site());
    let ty = written.map_or(quote!(()), |ty| without_impl_trait(ty.to_token_stream()));
    // With `()` for each `impl Trait`, which is unknown until the body has been read.
    let known =
        written.map_or(quote!(()), |ty| replace_impl_trait(ty.to_token_stream(), &quote!(())));
    let body = regroup(body, returns_to_breaks(body.stream(), &label));
    quote! {
        let #site = #handle;
        let #entered = #site.enter(__retry::returning::<#known>().is_result());
        let #value: #ty = #label: {
            if false { break #label __retry::declared::<#ty>(); }
            if false { __retry::declared() } else #body
        };
        #entered.leave();
        #finish
    }
}

/// An expression for the override's `NamedPolicy`.
fn rule(keys: &Keys, policy: &PolicySource, label: &TokenStream) -> TokenStream {
    let (krate, name, priority) =
        (keys.krate(), keys.name.value.as_ref(), keys.priority.value.as_ref());
    let codegen = Codegen::new(&krate);
    let predicate = keys.applies_when.value.as_ref().map(|it| codegen.const_predicate(&it.tree));
    match policy {
        PolicySource::Literal(policy) => {
            let name = name.map_or_else(|| label.clone(), ToTokens::to_token_stream);
            let priority = priority.cloned().unwrap_or(quote!(::core::primitive::u32::MAX));
            let predicate = predicate.unwrap_or_else(|| quote!(#krate::Predicate::always()));
            let policy = codegen.const_policy(&policy.tree);
            quote!(#krate::constant::named(const {
                &#krate::constant::Rule::new(#name, #priority, #predicate, #policy)
            }))
        }
        PolicySource::Path(given) | PolicySource::Value(given) => {
            // A type error is then reported at the user's tokens, and no lint is about ours.
            let place = Span::call_site().located_at(given.span());
            let named = policy.reference().unwrap_or_else(|| quote_spanned!(place=> &(#given)));
            let mut rule = quote!(__retry::OverrideRule::rule(#named, #label));
            if let Some(name) = name {
                rule = quote!(__retry::renamed(&#rule, #name));
            }
            let (priority, predicate) = (priority.iter(), predicate.iter());
            quote!(#rule #(.with_priority(#priority))* #(.applies_when(#predicate))*)
        }
    }
}
