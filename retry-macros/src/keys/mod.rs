//! The keys of `#[retry(…)]` and `rerun!`, as a struct with a typed field for each.

mod check;
mod code;
mod parse;
mod values;

pub use code::{Callback, CallbackKind, Step, Value};
pub use values::{DurationValue, PolicySource, Quoted};

use crate::{
    errors::Errors,
    features::Feature,
    tokens::{any_token, is_word},
};
use KeyScope::{Both, ExpressionOnly, OverrideOnly, RerunOnly, RerunWith};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use semantic_retry_core::syntax::ast::Condition;
use syn::LitStr;
use values::KeyInput;

/// Declares [`Keys`]. A line has the key's name, its field and type, the method of [`KeyInput`]
/// that reads its value, where it is allowed, and an example of what follows its name.
macro_rules! keys {
    ($($name:literal $field:ident: $ty:ty = $read:ident, $scope:expr, $example:literal;)*) => {
        #[derive(Default)]
        pub struct Keys {
            $(pub $field: Key<$ty>,)*
            /// Each key that was given, in the order of the text.
            given: Vec<(Ident, KeyScope)>,
            /// Some input was not understood, so a key that seems to be missing may not be.
            pub has_gaps: bool,
            /// They are those of `rerun!`.
            is_for_expression: bool,
        }

        const NAMES: &[&str] = &[$($name),*];

        impl Keys {
            /// Reads a value into its key's field. Does nothing for an unknown key.
            fn store(&mut self, name: &Ident, written: parse::Written, errors: &mut Errors) {
                let scope = match name.to_string().as_str() {
                    $($name => {
                        let value = KeyInput { name, example: $example, errors }.$read(written);
                        self.$field = Key { name: Some(name.clone()), value };
                        $scope
                    })*
                    _ => return,
                };
                self.given.push((name.clone(), scope));
            }
        }
    };
}

keys! {
    "policy" policy: PolicySource = policy, Both, r#" = "exponential(200ms).max_retries(5)""#;
    "rerun" rerun: () = flag, Both, "";
    "crate" crate_path: TokenStream = path, Both, " = ::my_retry";
    "name" name: LitStr = rule_name, OverrideOnly(USE_RULE), r#" = "api""#;
    "priority" priority: TokenStream = priority, OverrideOnly(REMOVE), " = 10";
    "applies_when" applies_when: Quoted<Condition> = condition, OverrideOnly(USE_ONLY_WHEN), r#" = "uri_scheme == https""#;
    "allow_uncovered" allow_uncovered: () = flag, OverrideOnly(REMOVE), "";
    "when" when: Callback = error_test, RerunOnly, " = is_transient";
    "any_error" any_error: () = flag, RerunOnly, "";
    "properties" properties: Callback = function, RerunOnly, " = describe";
    "hint_from" hint_from: Callback = function, RerunOnly, " = retry_after";
    "until" until: Callback = function, RerunOnly, " = is_ready";
    "reset_after" reset_after: DurationValue = nonzero_duration, RerunOnly, r#" = "1m""#;
    "timeout" timeout: DurationValue = nonzero_duration, RerunOnly, r#" = "5s""#;
    "deadline" deadline: DurationValue = duration, RerunOnly, r#" = "30s""#;
    "max_hint" max_hint: DurationValue = duration, RerunOnly, r#" = "5m""#;
    "ignore_hints" ignore_hints: () = flag, RerunOnly, "";
    "independent" independent: () = flag, RerunOnly, "";
    "budget" budget: Value = value, RerunWith(Feature::Std), " = BUDGET";
    "hedged" hedged: Value = value, RerunWith(Feature::Hedge), " = HEDGE";
    "on_retry" on_retry: Callback = function, RerunOnly, " = log_retry";
    "on_event" on_event: Callback = function, RerunOnly, " = log_event";
    "observe" observe: Callback = function, RerunOnly, " = |error, event| log(error, event)";
    "log_error" log_error: () = flag, RerunOnly, "";
    "attempt" attempt: Ident = variable, RerunOnly, " = n";
    "report" report: () = flag, RerunOnly, "";
    "or_last" or_last: () = flag, RerunOnly, "";
    "reset_when" reset_when: Callback = function, RerunOnly, " = made_progress";
    "wait_from" wait_from: Callback = function, RerunOnly, " = |error, planned| Some(planned)";
    "before_retry" before_retry: Step = step, RerunOnly, " = self.refresh().await";
    "stop_on" stop_on: Value = value, RerunOnly, " = &token";
    "if_stopped" if_stopped: Value = value, RerunOnly, " = Ok(())";
    "async_waits" async_waits: () = flag, ExpressionOnly(MAKE_ASYNC), "";
    "clone" cloned: Vec<Ident> = names, RerunOnly, "(request)";
    "keep" kept: Vec<Ident> = names, RerunOnly, "(cursor)";
    "rule" rule: LitStr = rule_name, RerunWith(Feature::Rules), r#" = "api""#;
}

const USE_RULE: &str = r#"to follow a rule that operators can tune, write `rule = "…"`"#;
const USE_ONLY_WHEN: &str = "put the predicate in the policy: `.only_when(…)`";
const MAKE_ASYNC: &str = "remove it: a function's waits are async if the function is";
const REMOVE: &str = "remove it";
const EXAMPLE_POLICY: &str = r#"policy = "exponential(200ms).max_retries(5)""#;

/// Which form of the attribute accepts a key.
enum KeyScope {
    Both,
    /// With the help for someone who gave it beside `rerun`.
    OverrideOnly(&'static str),
    /// Only in `rerun!`, with the help for someone who gave it to the attribute.
    ExpressionOnly(&'static str),
    RerunOnly,
    /// Only with `rerun`, in a build that has this feature.
    RerunWith(Feature),
}

pub struct Key<T> {
    /// The key as the user wrote it, for errors to point at. `None` if it was not given.
    pub name: Option<Ident>,
    /// Also `None` if the value was reported as wrong. The key then still counts as given, so that
    /// one mistake causes one error.
    pub value: Option<T>,
}

impl<T> Default for Key<T> {
    fn default() -> Self {
        Self { name: None, value: None }
    }
}

impl<T> Key<T> {
    pub fn is_given(&self) -> bool {
        self.name.is_some()
    }
}

impl Key<Vec<Ident>> {
    pub fn names(&self) -> &[Ident] {
        self.value.as_deref().unwrap_or_default()
    }
}

impl Keys {
    /// Whether the user's code runs again after a failure.
    pub fn reruns(&self) -> bool {
        self.rerun.is_given() || self.is_for_expression
    }

    /// The keys that take a function or a closure.
    pub fn callbacks(&self) -> impl Iterator<Item = (&Ident, &Callback)> {
        let Self { when, properties, hint_from, reset_when, wait_from, until, .. } = self;
        let observers = [&self.on_retry, &self.on_event, &self.observe];
        let all = [when, properties, hint_from, reset_when, wait_from, until].into_iter();
        all.chain(observers).filter_map(|key| key.name.as_ref().zip(key.value.as_ref()))
    }

    /// Whether a value that lasts for the whole call mentions this variable.
    pub fn may_hold_borrow_of(&self, name: &Ident) -> bool {
        let values = [&self.stop_on, &self.budget].into_iter().filter_map(|key| key.value.as_ref());
        let callbacks = self.callbacks().filter_map(|(_, callback)| callback.made_once());
        let mut lasting = values.map(|value| &value.code).chain(callbacks);
        lasting.any(|code| any_token(code.clone(), &|token| is_word(token, &name.to_string())))
    }

    /// The path of the library.
    pub fn krate(&self) -> TokenStream {
        self.crate_path.value.clone().unwrap_or_else(|| quote!(::semantic_retry))
    }
}
