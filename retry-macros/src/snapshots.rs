//! Formatted snapshots of the expansions, and the errors for features that are off.
//! After a change, run with `INSTA_UPDATE=always` and read each changed file in `snapshots/`.

use crate::{
    attribute, derive,
    features::Feature::{self, Hedge, Rules, Std},
    literal, rerun,
};
use proc_macro2::TokenStream;
use quote::quote;

const ALL: &[Feature] = &[Std, Rules, Hedge];

fn snapshot(name: &str, items: TokenStream) {
    let code = prettyplease::unparse(&syn::parse2(items).unwrap());
    assert!(!code.contains("compile_error"), "{code}");
    assert!(!code.contains("std::") && !code.contains("alloc::"), "must be `no_std`: {code}");
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, code);
    });
}

fn function(asyncness: TokenStream) -> TokenStream {
    quote!(#asyncness fn fetch(id: u32, request: Request) -> Result<Page, Error> { get(id, &request) })
}

fn policy(tokens: TokenStream, enabled: &[Feature]) -> TokenStream {
    literal::expand(quote!(::semantic_retry; #tokens), enabled)
}

#[test]
fn attributes() {
    let (blocking, awaited) = (quote!(), quote!(async));
    let rerun_keys = quote! {
        rerun, when = Error::is_transient, timeout = "5s", max_hint = LONGEST, independent,
        budget = BUDGET, rule = "api", on_retry = log, clone(request)
    };
    let override_keys = quote!(name = "api", priority = 10, applies_when = "verb == GET");
    for (name, asyncness, keys) in [
        ("rerun_blocking", &blocking, quote!(rerun)),
        ("rerun_async", &awaited, quote!(rerun)),
        ("rerun_with_keys", &awaited, rerun_keys),
        ("rerun_hedged", &awaited, quote!(rerun, hedged = HEDGE)),
        ("override_blocking", &blocking, quote!()),
        ("override_async", &awaited, quote!()),
        ("override_with_keys", &awaited, override_keys),
    ] {
        let keys = quote!(policy = "exponential(200ms).max_retries(5)", #keys);
        snapshot(name, attribute::expand(keys, function(asyncness.clone()), ALL));
    }
    let keys = quote!(policy = STEADY, rerun, crate = again);
    snapshot("rerun_static_policy", attribute::expand(keys, function(blocking), &[]));
}

#[test]
fn an_override_with_a_computed_policy() {
    let keys = quote!(policy = request.retries(), priority = 10);
    snapshot("override_computed", attribute::expand(keys, function(quote!(async)), ALL));
}

#[test]
fn expressions() {
    let expand = |input| rerun::expand(quote!(::semantic_retry; #input), ALL);
    let bare = expand(quote!(self.quote(&order).await));
    let steered = expand(quote! {
        policy = self.policy, deadline = self.deadline, attempt = n, report, stop_on = &self.token,
        before_retry = self.refresh().await, self.upload(n).await
    });
    snapshot("expression", quote!(async fn checkout(&mut self) { #bare }));
    snapshot("expression_with_keys", quote!(async fn checkout(&mut self) { #steered }));
}

#[test]
fn literals() {
    let test = quote!(status_code in [429, 503] || uri_host.starts_with("api."));
    let constant = policy(quote!(exponential(200ms).only_when(#test).max_retries(5)), &[]);
    let rule = policy(quote!(named("api", periodic(1s).max_retries(3)).with_priority(10)), &[]);
    let with_holes = policy(quote!(periodic({ pause }).max_retries({ const LIMIT })), &[]);
    let items = quote! {
        static CONSTANT: Policy = #constant;
        static RULE: NamedPolicy = #rule;
        fn with_holes(pause: Duration) -> Policy { #with_holes }
    };
    snapshot("retry_policy", items);
}

#[test]
fn derived() {
    let input = syn::parse_quote! {
        enum ApiError {
            #[classify(transient)]
            Busy { #[classify(retry_after)] wait: Duration, #[classify(prop = "tenant")] tenant: String },
            #[classify(permanent, no_effect)]
            Denied,
            #[classify(transparent)]
            Io(IoError),
        }
    };
    snapshot("derive", derive::expand(&input));
}

#[test]
fn a_missing_feature_is_one_error_that_names_it() {
    let check = |feature, name: &str, expand: &dyn Fn(&[Feature]) -> TokenStream| {
        let others: Vec<_> = ALL.iter().copied().filter(|other| *other != feature).collect();
        let (with, without) = (expand(&[feature]).to_string(), expand(&others).to_string());
        assert!(!with.contains("compile_error"), "{with}");
        assert_eq!(without.matches("compile_error").count(), 1, "{without}");
        assert!(without.contains(&format!("needs the `{name}` feature")), "{without}");
    };
    let glob = r#"periodic(1s).only_when(uri_host.matches_glob("*.io")).max_retries(1)"#;
    for (feature, name, keys) in [
        (Rules, "rules", quote!(policy = "never()")),
        (Rules, "rules", quote!(policy = "never()", rerun, rule = "api")),
        (Hedge, "hedge", quote!(policy = "never()", rerun, hedged = HEDGE)),
        (Std, "std", quote!(policy = "never()", rerun, budget = BUDGET)),
        (Std, "std", quote!(policy = #glob, rerun)),
    ] {
        check(feature, name, &|on| attribute::expand(keys.clone(), function(quote!(async)), on));
    }
    check(Std, "std", &|on| policy(glob.parse().unwrap(), on));
}
