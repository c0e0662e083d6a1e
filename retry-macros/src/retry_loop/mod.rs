//! The retry loop around one block of the user's code, for both the attribute and `rerun!`.
//!
//! The loop is written in place, with a new closure or async block for each attempt. A library
//! function that took one closure could not lend it `&mut self` and keep the future `Send`.
//!
//! A key that is not given adds no code.

mod hooks;
mod memory;
mod site;
mod stopped;

pub use site::Place;

use crate::{
    errors::Errors,
    keys::{Keys, Step},
    tail::{typed_tail, without_impl_trait},
    tokens::{local, located},
};
use hooks::Hooks;
use memory::Memory;
use proc_macro2::{Group, Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use site::Site;
use stopped::unless_stopped;
use syn::{Type, parse_quote, parse_quote_spanned, spanned::Spanned};

/// Reports the keys that work only in async code. `make_async` says how to get that.
pub fn check_blocking(keys: &Keys, make_async: &str, errors: &mut Errors) {
    for name in [&keys.timeout.name, &keys.deadline.name].into_iter().flatten() {
        let help = format!("{make_async}, or limit the policy with `.within(…)`");
        let why = "cancels an attempt, and a blocking one cannot be cancelled";
        errors.add(name, &format!("`{name}` {why}"), &help);
    }
    if let Some(name) = &keys.hedged.name {
        let message = "`hedged` runs attempts side by side, which blocking code cannot do";
        errors.add(name, message, &format!("{make_async}, or remove the key"));
    }
}

/// Statements whose value is `errors`, which fits any type. The `attempt` stays beside them for editors
/// to complete, with its number, and where a `?` in it ends only the attempt.
pub fn in_place_of_loop(
    keys: &Keys,
    is_async: bool,
    attempt: &TokenStream,
    errors: Errors,
) -> TokenStream {
    let start = if is_async { quote!(async) } else { quote!(||) };
    let number = keys.attempt.value.as_ref().map(|name| quote!(let #name = 1_u32;));
    let errors = errors.into_tokens();
    quote!(let _ = #start { #number #attempt }; #errors)
}

/// A statement that gives an attempt its own clone of `name`, which the `clone` key names at `key`.
pub fn cloned(name: &Ident, key: &Ident) -> TokenStream {
    let original = located(&name.to_token_stream(), key.span());
    let reference = quote_spanned!(key.span()=> &#original);
    quote! {
        #[allow(unused_mut)]
        let mut #name = ::core::clone::Clone::clone(#reference);
    }
}

pub struct RetryLoop<'a> {
    pub keys: &'a Keys,
    pub place: Place,
    pub is_async: bool,
    /// The type of the call's result, if it is written.
    pub output: Option<&'a Type>,
    /// Statements that run once.
    pub before_loop: TokenStream,
    /// Statements that run at the start of each attempt.
    pub before_attempt: TokenStream,
}

/// What the keys have become.
struct Parts {
    site: Site,
    hooks: Hooks,
    memory: Memory,
}

impl RetryLoop<'_> {
    /// Statements whose value is the result of the last attempt at `body`.
    pub fn around(&self, body: &Group) -> TokenStream {
        let Self { keys, before_loop, before_attempt, .. } = self;
        let (krate, attempt_type) = (keys.krate(), self.attempt_type());
        let (attempts, name) = (local("__attempts"), keys.attempt.value.as_ref());
        let counter = name.map(|_| quote!(let #attempts = __retry::AttemptCounter::default();));
        let number = name.map(|name| quote!(let #name = #attempts.next();));
        let tail = typed_tail(attempt_type.as_ref(), body);
        let block = quote!({ #number #before_attempt #tail });

        let parts = Parts {
            site: Site::new(keys, &self.place, self.is_async),
            hooks: Hooks::new(keys, &self.typed(attempt_type.as_ref(), &block), self.type_span()),
            memory: Memory::new(keys),
        };
        let setup = [&parts.site.setup, &parts.hooks.setup, &parts.memory.setup];
        let call = match &keys.hedged.value {
            Some(hedge) => self.race(&hedge.code, &parts, &block),
            None => self.in_turn(&parts, &block),
        };
        let call = if keys.report.is_given() { self.reported(&call) } else { call };
        let setup = quote!(#counter #(#setup)*);
        let call = match &keys.if_stopped.value {
            Some(result) => unless_stopped(&setup, &call, &result.code),
            None => quote!(#setup #call),
        };
        quote!(use #krate::__private as __retry; #before_loop #call)
    }

    /// Attempts that overlap cannot come from a loop, so the library calls a closure.
    fn race(&self, hedge: &TokenStream, parts: &Parts, block: &TokenStream) -> TokenStream {
        let Parts { site: Site { site, .. }, hooks: Hooks { classify, calls, .. }, memory } = parts;
        let ([outcome, view], result) = (["__outcome", "__classifier"].map(local), self.result());
        let none = quote!(::core::option::Option::None);
        let expired = self.expired().map_or(none, |it| quote!(::core::option::Option::Some(#it)));
        let (budget, memory) = (&memory.budget, memory.value());
        quote! {
            let #result = || async #block;
            let #outcome = __retry::Outcome::hedged(#result);
            let #view = #outcome #classify;
            #outcome #calls.race((&#hedge, #memory), #site, #view, #expired, #budget).await
        }
    }

    fn in_turn(&self, parts: &Parts, block: &TokenStream) -> TokenStream {
        let Parts { site, hooks: Hooks { classify, calls, .. }, memory } = parts;
        let [call, outcome, view, done] =
            ["__call", "__outcome", "__classifier", "__done"].map(local);
        let (start, result) = (site.start(&memory.budget), self.result());
        let attempt = memory.unless_replaced(self.run(site, block));
        let step = self.keys.before_retry.value.as_ref().map(|step| self.prepare(step, parts));
        let (wait, site) = (memory.wait(self.is_async), &site.site);
        let (budget, memory) = (&memory.budget, memory.value());
        // The inner block drops the failure before the wait, so the error need not be `Send`.
        quote! {
            let mut #call = #start;
            loop {
                {
                    let #result = #attempt;
                    let #outcome = __retry::Outcome::new(#result);
                    let #view = #outcome #classify;
                    let #done = #outcome #calls.settle((&mut #call, &mut #memory), #site, #view, #budget);
                    if let ::core::option::Option::Some(#done) = #done {
                        break #done;
                    }
                }
                #wait;
                #step
            }
        }
    }

    /// Runs `block` as a part of the call, and under its timeout and deadline.
    fn run(&self, site: &Site, block: &TokenStream) -> TokenStream {
        let (call, timeout) = (local("__call"), &site.timeout);
        match self.expired() {
            _ if !self.is_async => quote!(#call.run(|| #block)),
            None => quote!(#call.attempt(async #block).await),
            Some(expired) => quote!(#call.attempt_timed(#timeout, #expired, async #block).await),
        }
    }

    /// The `before_retry` key.
    fn prepare(&self, Step { error, code }: &Step, parts: &Parts) -> TokenStream {
        let [call, last, failing, prepared] =
            ["__call", "__error", "__failing", "__prepared"].map(local);
        let (memory, budget) = (parts.memory.value(), &parts.memory.budget);
        let finish = located(&quote!(.finish()), code.span());
        let lend = error.as_ref().map(|_| quote!(let #last = #memory.last_error();));
        let binding = error.as_ref().map(|pattern| quote!(let #pattern = #last;));
        let block = quote!({
            use __retry::FinishPrepared as _;
            #binding
            if false { return __retry::Prepared((), #failing).finish(); }
            __retry::Prepared(#code, #failing) #finish
        });
        let run = self.run(&parts.site, &block);
        quote! {
            if #memory.claim_retry(&mut #call, || #budget) {
                let #failing = #memory.error_type();
                #lend
                let #prepared = #run;
                #memory.prepared(&mut #call, #prepared);
            }
        }
    }

    /// The function that makes the result of a cancelled attempt, if attempts can be cancelled.
    fn expired(&self) -> Option<TokenStream> {
        let key = self.keys.timeout.name.as_ref().or(self.keys.deadline.name.as_ref())?;
        Some(located(&quote!(__retry::expired), key.span()))
    }

    /// The type of an attempt's result, if it can be told from the call's.
    fn attempt_type(&self) -> Option<Type> {
        let output = self.output?;
        Some(match self.keys.report.is_given() {
            true => parse_quote_spanned!(output.span()=> <#output as __retry::IsReport>::Attempt),
            false => parse_quote!(#output),
        })
    }

    /// An expression for the library's `Typed`. Where no type is written, only a second copy of the
    /// attempt can give it, which never runs.
    fn typed(&self, attempt_type: Option<&Type>, block: &TokenStream) -> TokenStream {
        match attempt_type.map(|ty| without_impl_trait(ty.to_token_stream())) {
            Some(ty) => quote!(__retry::Typed::blocking(__retry::declared::<#ty>)),
            None if self.is_async => quote!(__retry::Typed::awaited(async #block)),
            None => quote!(__retry::Typed::blocking(|| #block)),
        }
    }

    /// Where errors about the type of an attempt's result should point.
    fn type_span(&self) -> Span {
        match self.place {
            Place::Expression(span) => span,
            Place::Function(..) => self.output.map_or_else(Span::call_site, Spanned::span),
        }
    }

    fn result(&self) -> Ident {
        Ident::new("__result", Span::mixed_site().located_at(self.type_span()))
    }

    /// Tells a `GaveUp` how to find its source, which only code that sees the error's type can.
    fn reported(&self, call: &TokenStream) -> TokenStream {
        let [result, error, view] = ["__reported", "__gave_up", "__source"].map(local);
        let sourced = quote!(::core::result::Result::map_err(#result, |#error| {
            let #view = __retry::source_of(&#error).view();
            #error.with_view(#view)
        }));
        let declared = self.output.map(|output| {
            let ty = without_impl_trait(output.to_token_stream());
            quote_spanned!(output.span()=> <#ty as __retry::IsReport>::declared(#sourced))
        });
        let value = declared.unwrap_or(sourced);
        quote!(let #result = { #call }; #value)
    }
}
