//! The keys for which a call holds on to a failure: `budget`, whose retry may be skipped, and those
//! that need the library's `Recall`.

use super::site::reference;
use crate::{
    keys::{Keys, Value},
    tokens::{local, located},
};
use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;

pub struct Memory {
    pub setup: TokenStream,
    /// An expression for the `Option<&Budget>`.
    pub budget: TokenStream,
    holds: Holds,
}

#[derive(PartialEq)]
enum Holds {
    Nothing,
    Failure,
    Recall,
}

impl Memory {
    pub fn new(keys: &Keys) -> Self {
        let [memory, held, stop] = ["__memory", "__budget", "__stop"].map(local);
        let mut setup = TokenStream::new();
        let budget = match &keys.budget.value {
            None => quote!(::core::option::Option::None),
            Some(Value { code, is_place: true }) => {
                let place = reference(code);
                quote!(__retry::funded(#place))
            }
            Some(Value { code, .. }) => {
                let (value, kept) = (reference(code), located(&quote!(#held), code.span()));
                setup.extend(quote!(let #held = #value;));
                quote!(__retry::funded(#kept))
            }
        };

        let recalls = keys.report.is_given()
            || keys.or_last.is_given()
            || keys.stop_on.is_given()
            || keys.before_retry.is_given();
        if !recalls {
            let holds = if keys.budget.is_given() { Holds::Failure } else { Holds::Nothing };
            if holds == Holds::Failure {
                setup.extend(quote!(let mut #memory = ::core::option::Option::None;));
            }
            return Self { setup, budget, holds };
        }

        let mut signal = quote!(__retry::NO_STOP);
        if let Some(Value { code, .. }) = &keys.stop_on.value {
            let stopped = located(&quote!(__retry::stopped), code.span());
            setup.extend(quote!(let #stop = ::core::pin::pin!(#stopped(#code));));
            signal = quote!(::core::option::Option::Some(#stop));
        }
        let report = if keys.report.is_given() { quote!(Reported) } else { quote!(Unreported) };
        let lends_error = keys.before_retry.value.as_ref().is_some_and(|it| it.error.is_some());
        setup.extend(quote! {
            let mut #memory = __retry::Recall::<_, _, _, __retry::#report>::new(#signal, #lends_error);
        });
        Self { setup, budget, holds: Holds::Recall }
    }

    /// An expression for the library's `Memory`.
    pub fn value(&self) -> TokenStream {
        let memory = local("__memory");
        if self.holds == Holds::Nothing { quote!(()) } else { quote!(#memory) }
    }

    /// `attempt`, unless the last failure stands in for it.
    pub fn unless_replaced(&self, attempt: TokenStream) -> TokenStream {
        if self.holds == Holds::Nothing {
            return attempt;
        }
        let ([call, failure], memory, budget) =
            (["__call", "__failure"].map(local), self.value(), &self.budget);
        quote!({
            let #failure = __retry::Keep::in_place_of_attempt(&mut #memory, &mut #call, || #budget);
            match #failure {
                ::core::option::Option::Some(#failure) => #failure,
                ::core::option::Option::None => #attempt,
            }
        })
    }

    pub fn wait(&self, is_async: bool) -> TokenStream {
        let (call, memory) = (local("__call"), self.value());
        match (self.holds == Holds::Recall, is_async) {
            (true, true) => quote!(#memory.wait(&mut #call).await),
            (true, false) => quote!(__retry::Keep::sleep(&mut #memory, &mut #call)),
            (false, true) => quote!(#call.wait().await),
            (false, false) => quote!(#call.sleep()),
        }
    }
}
