//! The keys of `#[retry(…)]`, as a struct with a typed field for each.

mod check;
mod parse;
mod values;

pub use values::{DurationValue, PolicySource, Quoted};

use crate::{errors::Errors, features::Feature};
use KeyScope::{Both, OverrideOnly, RerunOnly, RerunWith};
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
    "when" when: TokenStream = error_test, RerunOnly, " = is_transient";
    "any_error" any_error: () = flag, RerunOnly, "";
    "properties" properties: TokenStream = function, RerunOnly, " = describe";
    "hint_from" hint_from: TokenStream = function, RerunOnly, " = retry_after";
    "until" until: TokenStream = function, RerunOnly, " = is_ready";
    "reset_after" reset_after: DurationValue = nonzero_duration, RerunOnly, r#" = "1m""#;
    "timeout" timeout: DurationValue = nonzero_duration, RerunOnly, r#" = "5s""#;
    "deadline" deadline: DurationValue = duration, RerunOnly, r#" = "30s""#;
    "max_hint" max_hint: DurationValue = duration, RerunOnly, r#" = "5m""#;
    "ignore_hints" ignore_hints: () = flag, RerunOnly, "";
    "independent" independent: () = flag, RerunOnly, "";
    "budget" budget: TokenStream = path, RerunWith(Feature::Std), " = BUDGET";
    "hedged" hedged: TokenStream = path, RerunWith(Feature::Hedge), " = HEDGE";
    "on_retry" on_retry: TokenStream = function, RerunOnly, " = log_retry";
    "on_event" on_event: TokenStream = function, RerunOnly, " = log_event";
    "clone" cloned: Vec<Ident> = names, RerunOnly, "(request)";
    "keep" kept: Vec<Ident> = names, RerunOnly, "(cursor)";
    "rule" rule: LitStr = rule_name, RerunWith(Feature::Rules), r#" = "api""#;
}

const USE_RULE: &str = r#"to follow a rule that operators can tune, write `rule = "…"`"#;
const USE_ONLY_WHEN: &str = "put the predicate in the policy: `.only_when(…)`";
const REMOVE: &str = "remove it";
const EXAMPLE_POLICY: &str = r#"policy = "exponential(200ms).max_retries(5)""#;

/// Which form of the attribute accepts a key.
enum KeyScope {
    Both,
    /// With the help for someone who gave it beside `rerun`.
    OverrideOnly(&'static str),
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
    /// The path of the library.
    pub fn krate(&self) -> TokenStream {
        self.crate_path.value.clone().unwrap_or_else(|| quote!(::semantic_retry))
    }
}
