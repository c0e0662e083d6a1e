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
    features::Feature,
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
    Blocking {
        finish: Option<TokenStream>,
    },
    Async {
        then: TokenStream,
    },
    /// The body's only way out is `Box::pin(async {…})`. Wrapping the block inside that box saves
    /// a second box, and keeps the shape that other macros look for.
    InsideBox {
        output: Box<Type>,
        then: TokenStream,
    },
}

impl OverrideShape {
    /// Reports a build without overrides, and each returned value that one cannot reach.
    pub fn check(
        keys: &Keys,
        function: &Function,
        enabled: &[Feature],
        errors: &mut Errors,
    ) -> Option<Self> {
        if let Some((message, help)) = Feature::Rules.missing(enabled, "`#[retry]` without `rerun`")
        {
            let help = format!("{help}; or, if the body is safe to repeat, add `rerun`");
            errors.add(&TokenStream::new(), &message, &help);
            return None;
        }
        let (mut covering, written) = (Covering::new(keys, errors), function.return_type());
        Some(if function.signature.asyncness.is_some() {
            Self::Async { then: covering.result_closure(written) }
        } else if let Some(output) = boxed_output(function) {
            Self::InsideBox { then: covering.result_closure(Some(&output)), output }
        } else {
            Self::Blocking { finish: covering.result(written) }
        })
    }
}

/// The output of the async block, for a function of the shape [`OverrideShape::InsideBox`].
fn boxed_output(function: &Function) -> Option<Box<Type>> {
    let written = function.return_type().filter(|_| returns_only_its_tail(&function.body))?;
    if function.is_from_async_trait() {
        return Returns::of(&function.signature).output.map(|output| parse_quote!(#output));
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
    let (private, rule) = (quote!(#krate::__private), rule(keys, policy, &label));
    let constant = quote!((const {
        &#private::Override { rule: || #rule, function: #label, advice: || &__RETRY_ADVICE }
    }));
    let awaited = |block: &Group, output: Option<&Type>, then: &TokenStream| {
        let tail = typed_tail(&private, output, block);
        quote!(#constant.cover(async move { #tail }, #then).await)
    };
    let blocking = |block: &Group, finish| run(&private, &constant, &function, block, finish);
    let body = match shape {
        OverrideShape::Blocking { finish } => blocking(&function.body, finish.clone()),
        OverrideShape::Async { then } => awaited(&function.body, function.return_type(), then),
        OverrideShape::InsideBox { output, then } => {
            let wrap = &mut |block: &Group| awaited(block, Some(output), then);
            let body = wrap_returned_async_block(&function.body, wrap).into_token_stream();
            match function.is_from_async_trait() {
                true => body,
                false => blocking(&regroup(&function.body, body), None),
            }
        }
    };
    let fits_host = hosted::check(&krate, policy);
    let validate = match policy {
        PolicySource::Literal(_) => None,
        PolicySource::Path(path) => {
            let named = quote_spanned!(path.span()=> &#path);
            Some(quote!(#private::OverrideRule::require_valid(#named, #label);))
        }
    };
    function.with_body(quote! {
        #fits_host
        static __RETRY_ADVICE: #private::RerunAdvice = #private::RerunAdvice::new();
        #validate
        #body
    })
}

/// Runs `body` under the override in `constant`. The result is its value, or `finish` applied to it.
fn run(
    private: &TokenStream,
    constant: &TokenStream,
    function: &Function,
    body: &Group,
    finish: Option<TokenStream>,
) -> TokenStream {
    let (site, value, written) = (Covering::site(), Covering::value(), function.return_type());
    let never_returns = matches!(written, Some(Type::Never(_)));
    if function.track_caller.is_none() {
        let tail = typed_tail(private, written, body);
        if finish.is_none() {
            return quote!(#constant.run(move || { #tail }));
        }
        return quote! {
            let #site = #constant;
            let #value = #site.run(move || { #tail });
            #finish
        };
    }

    // A closure cannot be `#[track_caller]`, so the body stays in the function itself.
    let entered = local("__entered");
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
        let #entered = #site.enter(#private::returning::<#known>().is_result());
        let #value: #ty = #label: {
            if false { break #label #private::declared::<#ty>(); }
            if false { #private::declared() } else #body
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
            let name = name.map_or_else(|| label.clone(), |name| quote!(#name));
            let priority =
                priority.map_or_else(|| quote!(::core::primitive::u32::MAX), |it| quote!(#it));
            let predicate = predicate.unwrap_or_else(|| quote!(#krate::Predicate::always()));
            let policy = codegen.const_policy(&policy.tree);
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
