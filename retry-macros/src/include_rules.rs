//! `include_rules!`

use crate::literal::Codegen;
use proc_macro2::{Group, TokenStream};
use quote::quote;
use semantic_retry_core::{
    manifest::{LoadError, Reader, Tier},
    syntax::{Goal, Holes, parse_policy},
};
use std::{env, path::Path};
use syn::{
    Error, LitStr, Token,
    parse::{ParseStream, Parser},
};

pub fn expand(input: TokenStream) -> TokenStream {
    rules(input).unwrap_or_else(|error| {
        let errors = error.into_compile_error();
        quote!({ #errors })
    })
}

fn arguments(input: ParseStream<'_>) -> syn::Result<(TokenStream, LitStr, LitStr)> {
    let krate = input.parse::<Group>()?.stream();
    let usage = |error: Error| {
        let help = r#"help: write `include_rules!("golem.yaml", "prod")`"#;
        Error::new(error.span(), format!("expected a path and an environment, in quotes\n{help}"))
    };
    let path = input.parse().map_err(usage)?;
    input.parse::<Token![,]>().map_err(usage)?;
    let environment = input.parse().map_err(usage)?;
    input.parse::<Option<Token![,]>>()?;
    Ok((krate, path, environment))
}

fn rules(input: TokenStream) -> syn::Result<TokenStream> {
    let (krate, path, environment) = arguments.parse2(input)?;
    let at = |place: &LitStr, error: LoadError| Error::new(place.span(), error);
    let package = env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
    let file = Path::new(&package).join(path.value());
    let manifest = Reader::new(Tier::Manifest).open(&file).map_err(|error| at(&path, error))?;
    let chosen = manifest.environment(&environment.value()).map_err(|it| at(&environment, it))?;

    let codegen = Codegen::new(&krate);
    let mut rules = Vec::new();
    for rule in chosen.rules.values().flatten() {
        let (expr, faults) = parse_policy(&rule.to_string(), Goal::Rule, Holes::Refused);
        if let Some(fault) = faults.first() {
            let message =
                format!("the rule {:?} cannot be a literal: {}", rule.name(), fault.message);
            return Err(Error::new(path.span(), message));
        }
        rules.push(codegen.value(&expr));
    }
    let count = rules.len();
    let included = manifest.included.iter().map(|included| &included.path);
    let files = included.chain([&file]).map(|path| path.to_string_lossy());
    Ok(quote!({
        // Makes Cargo rebuild when one of them changes.
        #(const _: &[::core::primitive::u8] = ::core::include_bytes!(#files);)*
        let rules: [#krate::NamedPolicy; #count] = [#(#rules),*];
        rules
    }))
}
