//! `#[derive(Classify)]`

mod expand;
mod marks;

use crate::errors::Errors;
use marks::{Case, MarkedItem, Marks};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DataStruct, DeriveInput};

pub fn expand(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let own = Marks::read(&input.attrs, MarkedItem::Type, &mut errors);
    let mut cases = Vec::new();
    match &input.data {
        Data::Struct(DataStruct { fields, .. }) => {
            cases.push(Case::new(
                quote!(Self),
                own.clone(),
                &Marks::default(),
                fields,
                &mut errors,
            ));
        }
        Data::Enum(data) => cases.extend(data.variants.iter().map(|variant| {
            let name = &variant.ident;
            let marks = Marks::read(&variant.attrs, MarkedItem::Variant, &mut errors);
            Case::new(quote!(Self::#name), marks, &own, &variant.fields, &mut errors)
        })),
        Data::Union(data) => {
            let message = "`Classify` cannot be derived for a union";
            errors.add(&data.union_token, message, "implement it by hand");
        }
    }
    // An empty impl still stands in, so that the type's users get no errors of their own.
    if !errors.is_empty() {
        cases.clear();
    }
    let krate = own.krate.unwrap_or_else(|| quote!(::semantic_retry));
    let (implementation, errors) = (expand::implement(&krate, input, &cases), errors.into_tokens());
    quote!(#errors #implementation)
}
