//! The retry loop around one block of the user's code. It knows nothing of functions.
//!
//! The loop is written in place, with a new closure or async block for each attempt. A library
//! function that took one closure could not lend it `&mut self` and keep the future `Send`.

use crate::{
    errors::Errors,
    keys::{DurationValue, Key, Keys, PolicySource},
    literal::{self, Codegen},
    tail::typed_tail,
    tokens::{local, located},
};
use proc_macro2::{Group, Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use semantic_retry_core::syntax::{Word, ast::ConditionKind};
use syn::{Type, spanned::Spanned};

/// Reports the keys that work only in async code.
pub fn check_blocking(keys: &Keys, errors: &mut Errors) {
    for name in [&keys.timeout.name, &keys.deadline.name].into_iter().flatten() {
        let help = "make the function `async`, or limit the policy with `.within(…)`";
        let why = "cancels an attempt, and a blocking one cannot be cancelled";
        errors.add(name, &format!("`{name}` {why}"), help);
    }
    if let Some(name) = &keys.hedged.name {
        let message = "`hedged` runs attempts side by side, which a blocking function cannot do";
        errors.add(name, message, "make the function `async`, or remove the key");
    }
}

pub struct RetryLoop<'a> {
    pub keys: &'a Keys,
    pub policy: &'a PolicySource,
    /// A constant string that names this loop in events.
    pub label: TokenStream,
    pub is_async: bool,
    /// The type of an attempt's result, if it is written.
    pub output: Option<&'a Type>,
    /// Statements that run once.
    pub before_loop: TokenStream,
    /// Statements that run at the start of each attempt.
    pub before_attempt: TokenStream,
}

impl RetryLoop<'_> {
    /// Statements whose value is the result of the last attempt at `body`.
    pub fn around(&self, body: &Group) -> TokenStream {
        let Self { keys, before_loop, before_attempt, .. } = self;
        let [call, outcome, view, done, kept] =
            ["__call", "__outcome", "__classifier", "__done", "__last_failure"].map(local);
        let (krate, (constant, site), hooks) = (keys.krate(), self.site(), self.hooks());
        let prologue = quote!(use #krate::__private as __retry; #constant #before_loop);
        let tail = typed_tail(self.output, body);
        let block = quote!({ #before_attempt #tail });

        // Errors about the error type should point at the output type, or at the key that asks.
        let place = self.output.map_or_else(Span::call_site, Spanned::span);
        let result = Ident::new("__result", Span::mixed_site().located_at(place));
        let need = self.classification();
        let classify = located(&quote!(.classifier::<__retry::#need>().view()), place);
        let timed_by = keys.timeout.name.as_ref().or(keys.deadline.name.as_ref());
        let expired = timed_by.map(|key| located(&quote!(__retry::expired), key.span()));
        let funding = match &keys.budget.value {
            Some(budget) => quote!(__retry::funded(&#budget)),
            None => quote!(__retry::Unbudgeted),
        };

        if let Some(hedge) = &keys.hedged.value {
            // Attempts that overlap cannot come from a loop, so the library calls a closure.
            let none = quote!(::core::option::Option::None);
            let expired = expired.map_or(none, |it| quote!(::core::option::Option::Some(#it)));
            return quote! {
                #prologue
                let #result = || async #block;
                let #outcome = __retry::Outcome::hedged(#result);
                let #view = #outcome #classify;
                #outcome #hooks.race(&#hedge, #site, #view, #expired, #funding).await
            };
        }

        let mut attempt = match expired {
            _ if !self.is_async => quote!(#call.run(|| #block)),
            None => quote!(#call.attempt(async #block).await),
            Some(expired) => {
                quote!(#call.attempt_timed(#site.options.timeout, #expired, async #block).await)
            }
        };
        let wait = if self.is_async { quote!(#call.wait().await) } else { quote!(#call.sleep()) };
        let (budget, has_rule) =
            (quote!(__retry::Funding::budget(&#funding)), keys.rule.is_given());
        let mut start = match self.needs_start_time() {
            true => quote!(let mut #call = #site.start(#budget, #has_rule);),
            false => quote!(let mut #call = __retry::Call::UNTIMED;),
        };
        let mut keeper = quote!(&mut ());
        if keys.budget.is_given() {
            // A budget may skip a retry, and the last failure then stands in for its attempt.
            start.extend(quote!(let mut #kept = ::core::option::Option::None;));
            keeper = quote!(&mut #kept);
            attempt = quote!(match #kept.take().filter(|_| #call.is_skipped(#budget)) {
                ::core::option::Option::Some(#done) => #done,
                ::core::option::Option::None => #attempt,
            });
        }
        // The inner block drops the failure before the wait, so the error need not be `Send`.
        quote! {
            #prologue
            #start
            loop {
                {
                    let #result = #attempt;
                    let #outcome = __retry::Outcome::new(#result);
                    let #view = #outcome #classify;
                    let #done = #outcome #hooks.settle(&mut #call, #site, #view, (#funding, #keeper));
                    if let ::core::option::Option::Some(#done) = #done {
                        break #done;
                    }
                }
                #wait;
            }
        }
    }

    /// A `const` item, and an expression that uses it for the `Site`: all that is the same in
    /// every call.
    fn site(&self) -> (TokenStream, TokenStream) {
        let Self { keys, label, .. } = self;
        let mut fields = TokenStream::new();
        for Key { name, value } in self.durations() {
            let value = match value {
                Some(DurationValue::Literal(duration)) => literal::duration(*duration),
                Some(DurationValue::Constant(constant)) => constant.clone(),
                None => continue,
            };
            fields.extend(quote!(#name: ::core::option::Option::Some(#value),));
        }
        for name in [&keys.ignore_hints.name, &keys.independent.name].into_iter().flatten() {
            fields.extend(quote!(#name: true,));
        }
        let options = match fields.is_empty() {
            true => quote!(&__retry::Options::NONE),
            false => quote!(&__retry::Options { #fields ..__retry::Options::NONE }),
        };
        let mode = if self.is_async { quote!(Async) } else { quote!(Blocking) };
        let site = |policy: &TokenStream, options: &TokenStream| {
            quote!(&__retry::Site {
                policy: &#policy,
                options: #options,
                mode: __retry::Mode::#mode,
                place: __retry::CallSite::Function(#label),
            })
        };
        match self.policy {
            PolicySource::Literal(policy) => {
                let site = site(&Codegen::new(&keys.krate()).const_policy(&policy.tree), &options);
                (quote!(const __RETRY_SITE: &__retry::Site<'static> = #site;), quote!(__RETRY_SITE))
            }
            // The site cannot be a constant, since the path may be `Self::POLICY` or a `LazyLock`.
            PolicySource::Path(path) | PolicySource::Value(path) => {
                let site = site(path, &quote!(__RETRY_OPTIONS));
                (quote!(const __RETRY_OPTIONS: &__retry::Options = #options;), quote!((#site)))
            }
        }
    }

    fn durations(&self) -> [&Key<DurationValue>; 4] {
        [&self.keys.reset_after, &self.keys.timeout, &self.keys.deadline, &self.keys.max_hint]
    }

    /// Where this is false, a call that succeeds at once never reads the clock.
    fn needs_start_time(&self) -> bool {
        let PolicySource::Literal(policy) = self.policy else { return true };
        self.durations().iter().any(|key| key.is_given())
            || self.keys.rule.is_given()
            || self.keys.budget.is_given()
            || policy.tree.calls().iter().any(|call| call.word == Word::Within)
    }

    /// A type that tells the library whether the error has to implement `Classify`.
    fn classification(&self) -> TokenStream {
        let Keys { when, any_error, properties, .. } = self.keys;
        if when.is_given() || any_error.is_given() || properties.is_given() {
            return quote!(Described);
        }
        let PolicySource::Literal(policy) = self.policy else { return quote!(Tested<false>) };
        let tests = literal::parts(&policy.tree.conditions())
            .iter()
            .any(|part| matches!(part.kind, ConditionKind::Test(..) | ConditionKind::Transient));
        if tests { quote!(Tested<true>) } else { quote!(Untested) }
    }

    /// `.key(value)` for each given key that is a method of the library's `Outcome`.
    fn hooks(&self) -> TokenStream {
        let keys = self.keys;
        let hooks: [(_, &dyn ToTokens); 8] = [
            (&keys.when.name, &keys.when.value),
            (&keys.any_error.name, &TokenStream::new()),
            (&keys.properties.name, &keys.properties.value),
            (&keys.hint_from.name, &keys.hint_from.value),
            (&keys.until.name, &keys.until.value),
            (&keys.rule.name, &keys.rule.value),
            (&keys.on_retry.name, &keys.on_retry.value),
            (&keys.on_event.name, &keys.on_event.value),
        ];
        let given = hooks.iter().filter(|(name, _)| name.is_some());
        given.map(|(name, value)| quote!(.#name(#value))).collect()
    }
}
