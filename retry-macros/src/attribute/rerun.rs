//! `#[retry(…, rerun)]`: a loop in the function itself, with a fresh closure or async block for each
//! attempt. A driver that took a closure could not lend it `&mut self` and stay `Send`.

use super::{
    arguments,
    body::{has_foreign_prologue, wrap_inside_other_macros, wrap_returned_async_block},
    consumed,
    function::Function,
    params::{Param, Passing},
    returns::{Returns, Style, typed_tail},
    settings::{PolicySource, Settings},
};
use crate::{errors::Errors, tokens::located};
use proc_macro2::{Group, Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{FnArg, ReceiverKind, ext::IdentExt};

pub fn expand(
    settings: &Settings,
    mut function: Function,
    errors: &mut Errors,
) -> Option<TokenStream> {
    let returns = Returns::of(&function.signature);
    let text = function.body.to_string();
    let params = Param::all(&function);
    check(settings, &function, &returns, &params, errors);
    if !errors.is_empty() {
        return None;
    }

    let is_wrapped = function.is_from_async_trait() || has_foreign_prologue(&text);
    let is_async = returns.style != Style::Blocking;
    // What a hand-written future captures is its author's choice, so nothing is added to it.
    let owns_params =
        !is_async || returns.style == Style::AsyncFn || function.is_from_async_trait();
    let is_used = |param: &&Param| owns_params && text.contains(&param.name.unraw().to_string());
    let used: Vec<_> =
        params.iter().filter(|param| param.passing != Passing::Copied).filter(is_used).collect();

    let looped =
        Loop { settings, label: function.label(), returns: &returns, params: &params, used: &used };
    let wrap = &mut |block: &Group| looped.around(block);
    let inside = is_wrapped.then(|| wrap_inside_other_macros(&function.body, wrap)).flatten();
    let body = inside.or_else(|| match returns.style {
        Style::Blocking | Style::AsyncFn => Some(wrap(&function.body)),
        Style::ImplFuture | Style::BoxedFuture => wrap_returned_async_block(&function.body, wrap),
    });
    let Some(body) = body else {
        errors.add(
            &function.signature.output,
            "`rerun` cannot start this future again",
            "make this an `async fn`, or end its body with `async move {…}` or `Box::pin(async move {…})`",
        );
        return None;
    };

    let owns_self =
        used.iter().any(|param| param.name == "self" && param.passing == Passing::Owned);
    if let Some(FnArg::Receiver(receiver)) = function.signature.inputs.first_mut()
        && is_async
        && owns_self
        && !settings.keys.has("hedged")
        && !matches!(receiver.kind, ReceiverKind::Reference(..))
    {
        receiver.mutability.get_or_insert_default();
    }
    Some(function.with_body(body))
}

fn check(
    settings: &Settings,
    function: &Function,
    returns: &Returns,
    params: &[Param],
    errors: &mut Errors,
) {
    if returns.is_plainly_no_result() {
        let place = returns
            .output
            .as_ref()
            .map_or(function.signature.ident.to_token_stream(), ToTokens::to_token_stream);
        errors.add(
            place,
            "`rerun` needs a function that returns a `Result`",
            "only an `Err` tells it to try again; to poll for a value, return `Ok` and add `until = is_ready`",
        );
    }
    for name in ["timeout", "deadline"] {
        if let Some(key) = settings.keys.key(name).filter(|_| returns.style == Style::Blocking) {
            errors.add(
                key,
                format!("`{name}` cancels an attempt, and a blocking one cannot be cancelled"),
                "make the function `async`, or limit the policy with `.within(…)`",
            );
        }
    }
    if let Some(key) = settings.keys.key("hedged") {
        if returns.style == Style::Blocking {
            errors.add(
                key,
                "`hedged` runs attempts side by side, which a blocking function cannot do",
                "make the function `async`, or remove the key",
            );
        }
        for param in params.iter().filter(|param| param.passing == Passing::MutRef) {
            errors.add(
                &param.name,
                "`hedged` runs attempts side by side, so they cannot each have this `&mut`",
                "take it by `&`, or remove `hedged`",
            );
        }
    }
    if let Some(attribute) =
        function.track_caller.as_ref().filter(|_| returns.style == Style::Blocking)
    {
        errors.add(
            attribute,
            "`rerun` runs each attempt in a closure, which `#[track_caller]` does not reach",
            "remove it; or keep it on a function that passes `Location::caller()` to this one",
        );
    }
    arguments::check(&settings.keys, params, errors);
}

struct Loop<'a> {
    settings: &'a Settings,
    label: TokenStream,
    returns: &'a Returns,
    params: &'a [Param],
    /// The parameters that the body names, and cannot just copy.
    used: &'a [&'a Param],
}

impl Loop<'_> {
    fn around(&self, body: &Group) -> TokenStream {
        let Settings { krate, keys, .. } = self.settings;
        let private = quote!(#krate::__private);
        let [call, outcome, view, done, kept] =
            ["__call", "__outcome", "__view", "__done", "__kept"]
                .map(|name| Ident::new(name, Span::mixed_site()));
        let (constants, site) = self.site();
        let (before_loop, before_body) = self.pass_params(body);
        let tail = typed_tail(krate, self.returns.output.as_ref(), body);

        let timed_by = keys.key("timeout").or(keys.key("deadline"));
        let expired = timed_by.map(|key| located(&quote!(#private::expired), key.span()));

        let (attempt, wait) = if self.returns.style == Style::Blocking {
            (quote!(#call.run(|| { #before_body #tail })), quote!(#call.sleep()))
        } else {
            let block = quote!(async { #before_body #tail });
            let attempt = match &expired {
                Some(expired) => {
                    quote!(#call.attempt_timed(#site.options.timeout, #expired, #block))
                }
                None => quote!(#call.attempt(#block)),
            };
            (quote!(#attempt.await), quote!(#call.wait().await))
        };
        let budget = keys.expr("budget");
        let funding = match budget {
            Some(budget) => quote!(#private::funded(&#budget)),
            None => quote!(#private::Unbudgeted),
        };
        let (shared_budget, follows_rule) =
            (quote!(#private::Funding::budget(&#funding)), keys.has("rule"));
        let mut start = match budget.is_none() && self.settings.is_untimed() {
            true => quote!(let mut #call = #private::Call::UNTIMED;),
            false => quote!(let mut #call = #site.start(#shared_budget, #follows_rule);),
        };
        // A budget may skip a retry, and the last failure then stands in for its attempt.
        let (attempt, keeper) = match budget {
            Some(_) => {
                start.extend(quote!(let mut #kept = ::core::option::Option::None;));
                let attempt = quote!(match #kept.take().filter(|_| #call.is_skipped(#shared_budget)) {
                    ::core::option::Option::Some(#done) => #done,
                    ::core::option::Option::None => #attempt,
                });
                (attempt, quote!(&mut #kept))
            }
            None => (attempt, quote!(&mut ())),
        };

        // Errors about the error type belong on the return type.
        let place = self.returns.span();
        let result = Ident::new("__result", Span::mixed_site().located_at(place));
        let mode = self.mode();
        let classify = located(&quote!(.classifier::<#private::#mode>().view()), place);
        let options = self.options();
        if let Some(hedge) = keys.expr("hedged") {
            // Attempts that run at once need a closure, and share the arguments.
            let expired = match expired {
                Some(expired) => quote!(::core::option::Option::Some(#expired)),
                None => quote!(::core::option::Option::None),
            };
            return quote! {
                #constants
                #before_loop
                let #result = || async { #before_body #tail };
                let #outcome = #private::Outcome::hedged(#result);
                let #view = #outcome #classify;
                #outcome #options.race(&#hedge, #site, #view, #expired, #funding).await
            };
        }
        quote! {
            #constants
            #before_loop
            #start
            loop {
                {
                    let #result = #attempt;
                    let #outcome = #private::Outcome::new(#result);
                    let #view = #outcome #classify;
                    if let ::core::option::Option::Some(#done) = #outcome #options.settle(&mut #call, #site, #view, (#funding, #keeper)) {
                        break #done;
                    }
                }
                #wait;
            }
        }
    }

    /// The constants that the loop needs, and an expression for its `Site`.
    fn site(&self) -> (TokenStream, TokenStream) {
        let Settings { krate, keys, durations, .. } = self.settings;
        let (private, label) = (quote!(#krate::__private), &self.label);
        let fields = durations.iter().map(|(name, value)| {
            let name = Ident::new(name, Span::call_site());
            quote!(#name: ::core::option::Option::Some(#value),)
        });
        let ignore_hints = keys.has("ignore_hints");
        let independent = keys.has("independent");
        let options = quote!(&#private::Options {
            #(#fields)*
            ignore_hints: #ignore_hints,
            independent: #independent,
            ..#private::Options::NONE
        });
        let clock =
            if self.returns.style == Style::Blocking { quote!(Blocking) } else { quote!(Async) };
        let site = |policy, options| quote!(&#private::Site { policy: &#policy, options: #options, mode: #private::Mode::#clock, place: #private::CallSite::Function(#label) });
        match &self.settings.policy {
            PolicySource::Literal(policy) => {
                let site = site(self.settings.codegen().const_policy(policy), options);
                (
                    quote!(const __RETRY_SITE: &#private::Site<'static> = #site;),
                    quote!(__RETRY_SITE),
                )
            }
            // Not a constant, since the path may be `Self::POLICY` or a `LazyLock`.
            PolicySource::Path(path) => {
                let site = site(path.clone(), quote!(__RETRY_OPTIONS));
                (quote!(const __RETRY_OPTIONS: &#private::Options = #options;), quote!((#site)))
            }
        }
    }

    /// Statements for before the loop, and for the start of each attempt.
    fn pass_params(&self, body: &Group) -> (TokenStream, TokenStream) {
        let cloned = self.settings.keys.names("clone");
        let (mut before_loop, mut before_body) = (TokenStream::new(), TokenStream::new());
        for param in self.used {
            if param.passing == Passing::Owned && !cloned.contains(&param.name) {
                before_loop.extend(consumed::check(param, body));
            }
            if self.returns.style != Style::Blocking && !self.settings.keys.has("hedged") {
                let (rebind, borrow) = param.borrow_mutably();
                before_loop.extend(rebind);
                before_body.extend(borrow);
            }
        }
        for key in cloned {
            for Param { name, cfgs, is_mut, .. } in
                self.params.iter().filter(|param| param.name == *key)
            {
                // A `mut` that only the clone needs would draw a warning without this borrow.
                before_loop.extend(is_mut.then(|| quote!(#cfgs let _ = &mut #name;)));
                let original = located(&name.to_token_stream(), key.span());
                let reference = quote_spanned!(key.span()=> &#original);
                before_body.extend(quote! {
                    #cfgs
                    #[allow(unused_mut)]
                    let mut #name = ::core::clone::Clone::clone(#reference);
                });
            }
        }
        (before_loop, before_body)
    }

    fn mode(&self) -> TokenStream {
        let Settings { keys, policy, .. } = self.settings;
        match policy.tests_properties() {
            _ if ["when", "any_error", "properties"].iter().any(|key| keys.has(key)) => {
                quote!(Described)
            }
            Some(false) => quote!(Untested),
            Some(true) => quote!(Tested<true>),
            None => quote!(Tested<false>),
        }
    }

    /// A method call on the outcome for each key that holds code.
    fn options(&self) -> TokenStream {
        let keys = &self.settings.keys;
        let names = [
            "when",
            "any_error",
            "properties",
            "hint_from",
            "until",
            "rule",
            "on_retry",
            "on_event",
        ];
        let call = |name| {
            let (key, value) = (keys.key(name)?, keys.expr(name));
            Some(quote!(.#key(#value)))
        };
        names.into_iter().filter_map(call).collect()
    }
}
