//! Checks the `clone` and `keep` keys against the function's parameters.
//!
//! Attempts share the arguments, so what one does to a `mut` argument the next would see: an amount
//! raised twice, or a reader that is already drained. The author has to say which is meant.

use super::params::{Parameter, Passing};
use crate::{errors::Errors, keys::Keys};
use proc_macro2::Ident;
use semantic_retry_core::syntax::suggest;

pub fn check(keys: &Keys, params: &[Parameter], errors: &mut Errors) {
    let (cloned, kept) = (keys.cloned.names(), keys.kept.names());
    let is_hedged = keys.hedged.is_given();
    // After a mistake in a list, an argument that it leaves out may be the one that was meant.
    let mut is_complete = !keys.has_gaps
        && [&keys.cloned, &keys.kept].iter().all(|key| key.is_given() == key.value.is_some());
    let mut find = |name: &Ident, errors: &mut Errors| {
        let found = params.iter().find(|param| *name == param.written_name());
        if found.is_none() {
            is_complete = false;
            report_unknown(name, params, errors);
        }
        found
    };

    for name in cloned {
        if name == "self" {
            errors.add(
                name,
                "`self` cannot be rebound to a clone",
                "write `self.clone()` where the body needs it",
            );
        } else {
            find(name, errors);
        }
    }
    for name in kept {
        let Some(param) = find(name, errors) else { continue };
        if cloned.contains(name) {
            let message = format!("`{name}` is in both `clone` and `keep`");
            errors.add(name, &message, "remove it from one of them");
        } else if !param.is_mut {
            let message = format!("`keep` is for a `mut` argument, and `{name}` is not one");
            errors.add(name, &message, "remove it from `keep`");
        } else if is_hedged {
            let message =
                format!("`hedged` runs attempts side by side, so they cannot all change `{name}`");
            errors.add(name, &message, "give each its own copy, with `clone` in place of `keep`");
        }
    }

    let is_named =
        |param: &Parameter| cloned.iter().chain(kept).any(|it| *it == param.written_name());
    // `hedged` refuses a `&mut` in any case.
    let is_refused = |param: &Parameter| is_hedged && param.passing == Passing::MutRef;
    for param in
        params.iter().filter(|it| is_complete && it.is_mut && !is_named(it) && !is_refused(it))
    {
        report_unnamed(param, is_hedged, errors);
    }
}

fn report_unknown(name: &Ident, params: &[Parameter], errors: &mut Errors) {
    let names: Vec<_> =
        params.iter().map(Parameter::written_name).filter(|it| it != "self").collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let help =
        if names.is_empty() { "remove it".into() } else { suggest(&name.to_string(), &names) };
    errors.add(name, &format!("this function has no argument `{name}`"), &help);
}

fn report_unnamed(param: &Parameter, is_hedged: bool, errors: &mut Errors) {
    let (name, mut choices) = (param.written_name(), Vec::new());
    let afresh = "to start each attempt from the original";
    if name == "self" {
        choices.push(format!("{afresh}, remove `mut` and change a `self.clone()`"));
    } else if param.passing != Passing::MutRef {
        choices.push(format!("{afresh}, add `clone({name})` to the attribute"));
    }
    if !is_hedged {
        let carried = "to let each attempt go on from the last one's changes";
        choices.push(format!("{carried}, add `keep({name})` to the attribute"));
    }
    let message = format!(
        "`{name}` is `mut`, so a retry would start from what the failed attempt left in it"
    );
    errors.add(&param.name, &message, &choices.join("\nhelp: "));
}
