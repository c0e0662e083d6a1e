//! The keys that become the library's `Site`: the policy, and the options that are plain data.

use crate::{
    declaration,
    keys::{DurationValue, Key, Keys, PolicySource},
    literal::{self, Codegen},
    tokens::{local, located},
};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use semantic_retry_core::syntax::lower_policy;
use syn::spanned::Spanned;

/// Where the loop is written, which names it in events and among nested calls.
pub enum Place {
    /// With the function's name, and a constant string that tells it from all others.
    Function(String, TokenStream),
    /// With the span of the expression.
    Expression(Span),
}

pub struct Site {
    /// Items, and the statements that evaluate each value once.
    pub setup: TokenStream,
    /// An expression for a `&Site`. It is a constant wherever all of its parts are.
    pub site: TokenStream,
    /// An expression for the `Option<Duration>` of `timeout`.
    pub timeout: TokenStream,
    /// A hook or a report must be told the time, or a rule may come to need it.
    needs_clock: bool,
    /// Nothing is left to check or to time, so a call that succeeds at once never reads the clock.
    is_untimed: bool,
}

impl Site {
    pub fn new(keys: &Keys, place: &Place, is_async: bool) -> Self {
        let (mut setup, mut fields) = (TokenStream::new(), TokenStream::new());
        let policy = policy(keys, &mut setup);
        let durations = [&keys.reset_after, &keys.timeout, &keys.deadline, &keys.max_hint];
        let values = durations.map(|key| duration(key, &mut setup));
        for (Key { name, .. }, value) in durations.iter().zip(&values) {
            fields.extend(value.as_ref().map(|value| quote!(#name: #value,)));
        }
        for flag in [&keys.ignore_hints, &keys.independent, &keys.or_last] {
            fields.extend(flag.name.as_ref().map(|name| quote!(#name: true,)));
        }

        let is_literal =
            |key: &&Key<_>| matches!(key.value, None | Some(DurationValue::Literal(_)));
        let has_constant_options = durations.iter().all(is_literal);
        let options = match fields.is_empty() {
            true => quote!(&__retry::Options::NONE),
            false => quote!(&__retry::Options { #fields ..__retry::Options::NONE }),
        };
        let options = if has_constant_options { quote!(const { #options }) } else { options };
        let mode = if is_async { quote!(Async) } else { quote!(Blocking) };
        setup.extend(match place {
            Place::Function(name, label) => declaration::site(keys, label, Some(name)),
            Place::Expression(_) => {
                let line = quote!(::core::concat!(
                    ::core::file!(),
                    ":",
                    ::core::line!(),
                    ":",
                    ::core::column!()
                ));
                declaration::site(keys, &line, None)
            }
        });
        let place = match place {
            Place::Function(_, label) => quote!(Function(#label)),
            Place::Expression(_) => quote!(Line(const { ::core::panic::Location::caller() })),
        };
        let mut site = quote!((&__retry::Site {
            policy: #policy,
            options: #options,
            mode: __retry::Mode::#mode,
            place: __retry::CallSite::#place,
        }));
        let literal = match &keys.policy.value {
            Some(PolicySource::Literal(policy)) => Some(&policy.tree),
            _ => None,
        };
        if literal.is_some() && has_constant_options {
            setup.extend(quote!(const __RETRY_SITE: &__retry::Site<'static> = #site;));
            site = quote!(__RETRY_SITE);
        }

        let [_, timeout, ..] = values;
        let timeout = timeout.unwrap_or_else(|| quote!(::core::option::Option::None));
        let needs_clock = !keys.policy.is_given()
            || keys.rule.is_given()
            || keys.on_event.is_given()
            || keys.observe.is_given()
            || keys.report.is_given();
        let is_untimed = !needs_clock
            && !keys.budget.is_given()
            && !durations.iter().any(|key| key.is_given())
            && literal.and_then(lower_policy).is_some_and(|policy| !policy.is_timed());
        Self { setup, site, timeout, needs_clock, is_untimed }
    }

    /// An expression for the `Call`.
    pub fn start(&self, budget: &TokenStream) -> TokenStream {
        let Self { site, needs_clock, .. } = self;
        match self.is_untimed {
            true => quote!(__retry::Call::UNTIMED),
            false => quote!(#site.start(#budget, #needs_clock)),
        }
    }
}

/// An expression for a `&Policy`.
fn policy(keys: &Keys, setup: &mut TokenStream) -> TokenStream {
    match &keys.policy.value {
        Some(PolicySource::Literal(policy)) => {
            let policy = Codegen::new(&keys.krate()).const_policy(&policy.tree);
            quote!(const { &#policy })
        }
        Some(PolicySource::Path(path)) => quote!(&#path),
        Some(PolicySource::Value(value)) => {
            let (policy, reference) = (local("__policy"), reference(value));
            setup.extend(quote!(let #policy = __retry::own_policy(#reference);));
            quote!(&#policy)
        }
        None => {
            setup.extend(quote!(__retry::note_managed_operation();));
            quote!(__retry::default_policy())
        }
    }
}

/// An expression for an `Option<Duration>`, if the key is given.
fn duration(key: &Key<DurationValue>, setup: &mut TokenStream) -> Option<TokenStream> {
    let read = |value: &TokenStream| {
        let (function, value) =
            (located(&quote!(__retry::IsDuration::duration), value.span()), reference(value));
        quote!(#function(#value))
    };
    Some(match key.value.as_ref()? {
        DurationValue::Literal(duration) => {
            let duration = literal::duration(*duration);
            quote!(::core::option::Option::Some(#duration))
        }
        DurationValue::Constant(path) => read(path),
        DurationValue::Computed(value) => {
            let (name, value) = (local(&format!("__{}", key.name.as_ref()?)), read(value));
            setup.extend(quote!(let #name = #value;));
            quote!(#name)
        }
    })
}

/// `&value`, placed so that a type error points at the value.
pub fn reference(value: &TokenStream) -> TokenStream {
    let whole = proc_macro2::Group::new(proc_macro2::Delimiter::Parenthesis, value.clone());
    let whole = located(&quote!(#whole), value.span());
    quote_spanned!(value.span()=> &#whole)
}
