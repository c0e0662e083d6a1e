//! `#[retry(…, rerun)]`: puts the retry loop in a function, and passes its arguments to each attempt.

use super::{
    arguments,
    body::{WrapBlock, has_foreign_prologue, wrap_inside_other_macros, wrap_returned_async_block},
    consumed,
    function::Function,
    params::{Parameter, Passing},
    returns::{ReturnStyle, Returns},
};
use crate::{
    errors::Errors,
    keys::Keys,
    retry_loop::{self, Place, RetryLoop},
    tokens::{is_word, replace_self},
};
use proc_macro2::{Group, TokenStream};
use quote::{ToTokens, quote};
use syn::{FnArg, ReceiverKind, ext::IdentExt};

/// `#[async_trait]` renames `self` in the body, where the keys of `rerun` are evaluated too.
pub fn with_renamed_self(args: TokenStream, function: Option<&Function>) -> TokenStream {
    let has_rerun = args.clone().into_iter().any(|token| is_word(&token, "rerun"));
    let params = function.filter(|_| has_rerun).map(Parameter::all).unwrap_or_default();
    match params.iter().find(|param| param.name == "__self") {
        Some(renamed) => replace_self(args, &renamed.name),
        None => args,
    }
}

pub fn check(keys: &Keys, function: &Function, errors: &mut Errors) {
    let (returns, params) = (Returns::of(function), Parameter::all(function));
    if returns.is_plainly_no_result() {
        errors.add(
            returns.output.map_or::<&dyn ToTokens, _>(&function.signature.ident, |ty| ty),
            "`rerun` needs a function that returns a `Result`",
            "only an `Err` tells it to try again; to poll for a value, return `Ok` and add `until = is_ready`",
        );
    }
    if returns.style == ReturnStyle::Blocking {
        retry_loop::check_blocking(keys, "make the function `async`", errors);
        if let Some(attribute) = &function.track_caller {
            errors.add(
                attribute,
                "`rerun` runs each attempt in a closure, which `#[track_caller]` does not reach",
                "remove it; or keep it on a function that passes `Location::caller()` to this one",
            );
        }
    }
    for param in params.iter().filter(|it| keys.hedged.is_given() && it.passing == Passing::MutRef)
    {
        let message = "`hedged` runs attempts side by side, so they cannot each have this `&mut`";
        errors.add(&param.name, message, "take it by `&`, or remove `hedged`");
    }
    arguments::check(keys, &params, errors);
    let returns_future =
        matches!(returns.style, ReturnStyle::ImplFuture | ReturnStyle::BoxedFuture);
    if returns_future
        && errors.is_empty()
        && wrap_own_block(function, returns.style, &mut Group::stream).is_none()
    {
        errors.add(
            &function.signature.output,
            "`rerun` cannot start this future again",
            "make this an `async fn`, or end its body with `async move {…}` or `Box::pin(async move {…})`",
        );
    }
}

pub fn expand(keys: &Keys, mut function: Function) -> TokenStream {
    let (Returns { style, output }, params) = (Returns::of(&function), Parameter::all(&function));
    let (is_async, text) = (style != ReturnStyle::Blocking, function.body.to_string());
    let borrows_mutably = is_async && !keys.hedged.is_given();
    // What a hand-written future captures is its author's choice, so nothing is added to it.
    let owns_params = !is_async || style == ReturnStyle::AsyncFn || function.is_from_async_trait();
    let used: Vec<_> = params
        .iter()
        .filter(|param| owns_params && param.passing != Passing::Copied)
        .filter(|param| text.contains(&param.name.unraw().to_string()))
        .collect();

    let body = wrap_own_block(&function, style, &mut |block| {
        let (mut before_loop, mut before_attempt) = (TokenStream::new(), TokenStream::new());
        for param in &used {
            if param.passing == Passing::Owned && !keys.cloned.names().contains(&param.name) {
                before_loop.extend(consumed::check(param, block));
            }
            if borrows_mutably && !keys.may_hold_borrow_of(&param.name) {
                let (rebind, borrow) = param.borrow_mutably();
                before_loop.extend(rebind);
                before_attempt.extend(borrow);
            }
        }
        for key in keys.cloned.names() {
            for Parameter { name, cfgs, is_mut, .. } in params.iter().filter(|it| it.name == *key) {
                // Without this borrow, a `mut` that only the clone needs would cause a warning.
                before_loop.extend(is_mut.then(|| quote!(#cfgs let _ = &mut #name;)));
                let clone = retry_loop::cloned(name, key);
                before_attempt.extend(quote!(#cfgs #clone));
            }
        }
        let place = Place::Function(function.signature.ident.unraw().to_string(), function.label());
        RetryLoop { keys, place, is_async, output, before_loop, before_attempt }.around(block)
    });

    if borrows_mutably
        && used.iter().any(|param| param.name == "self" && param.passing == Passing::Owned)
        && let Some(FnArg::Receiver(receiver)) = function.signature.inputs.first_mut()
        && !matches!(receiver.kind, ReceiverKind::Reference(..))
    {
        receiver.mutability.get_or_insert_default();
    }
    function.with_body(body.expect("`check` has found the block"))
}

/// The function's statements, with `wrap` applied to the block that is one attempt. `None` if the
/// function returns a future that is not an async block.
fn wrap_own_block(
    function: &Function,
    style: ReturnStyle,
    wrap: WrapBlock<'_>,
) -> Option<TokenStream> {
    let body = &function.body;
    let is_wrapped = function.is_from_async_trait() || has_foreign_prologue(&body.to_string());
    is_wrapped.then(|| wrap_inside_other_macros(body, wrap)).flatten().or_else(|| match style {
        ReturnStyle::Blocking | ReturnStyle::AsyncFn => Some(wrap(body)),
        ReturnStyle::ImplFuture | ReturnStyle::BoxedFuture => wrap_returned_async_block(body, wrap),
    })
}
