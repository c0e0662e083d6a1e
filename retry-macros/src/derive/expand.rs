//! Writes the `impl Classify` for variants whose attributes have been checked.

use super::marks::{Case, FieldRole};
use crate::tokens::local;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{DeriveInput, Member, Type, spanned::Spanned};

pub fn implement(krate: &TokenStream, input: &DeriveInput, cases: &[Case<'_>]) -> TokenStream {
    let written = input.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let mut bounds: Vec<_> = written.map(ToTokens::to_token_stream).collect();
    let is_param = |word: &str| input.generics.type_params().any(|param| param.ident == word);
    for (role, _, ty) in cases.iter().flat_map(|case| &case.fields) {
        let text = ty.to_token_stream().to_string();
        let mut words =
            text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty());
        // A bound on a type that holds this one would depend on itself.
        let needs_bound = words.clone().any(is_param)
            && !words.clone().any(|word| word == "Self" || input.ident == word);
        let bound = match role {
            FieldRole::Transparent if needs_bound => quote!(#ty: #krate::Classify),
            FieldRole::Prop(_) if needs_bound => quote!(#ty: #krate::__private::FieldValue),
            // Without a bound, a generic cause could be permanent and not be seen to be.
            FieldRole::Cause => {
                match words.find(|word| !matches!(*word, "Option" | "Box" | "Rc" | "Arc")) {
                    Some(param) if is_param(param) && words.next().is_none() => {
                        let param = Ident::new(param, ty.span());
                        quote!(#param: #krate::Classify)
                    }
                    _ => continue,
                }
            }
            _ => continue,
        };
        bounds.push(bound);
    }
    let (name, (params, args, _)) = (&input.ident, input.generics.split_for_impl());
    let methods =
        (!cases.is_empty()).then(|| methods(krate, cases, !input.generics.params.is_empty()));
    let registration = registration(krate, input);
    quote! {
        #[automatically_derived]
        #[allow(deprecated, unused_variables)]
        impl #params #krate::Classify for #name #args where #(#bounds),* { #methods }
        #registration
    }
}

/// A downcast needs one concrete `'static` type, so the user registers each instance of a type that
/// has type or const parameters.
fn registration(krate: &TokenStream, input: &DeriveInput) -> Option<TokenStream> {
    let (name, generics) = (&input.ident, &input.generics);
    let lifetimes: Vec<_> = generics.lifetimes().map(|_| quote!('static)).collect();
    let arguments = (!lifetimes.is_empty()).then(|| quote!(<#(#lifetimes),*>));
    (lifetimes.len() == generics.params.len()).then(|| {
        quote! {
            #[allow(deprecated)]
            const _: () = { #krate::register_classify!(#name #arguments); };
        }
    })
}

fn methods(krate: &TokenStream, cases: &[Case<'_>], is_generic: bool) -> TokenStream {
    let cases: Vec<_> = cases.iter().map(|case| Arms { krate, case, is_generic }).collect();
    let patterns: Vec<_> = cases.iter().map(Arms::pattern).collect();
    let body = |arm: &dyn Fn(&Arms<'_>) -> TokenStream| {
        let arms = cases.iter().map(arm);
        quote!(match self { #(#patterns => #arms,)* })
    };
    let name = local("__name");
    let (property, hint) = (body(&|arms| arms.property(&name)), body(&|arms| arms.retry_hint()));
    let permanent = body(&|arms| arms.is_permanent());
    let no_effect = body(&|arms| arms.had_no_effect());
    quote! {
        fn property(&self, #name: &::core::primitive::str) -> ::core::option::Option<#krate::Value<'_>> { #property }
        fn retry_hint(&self) -> ::core::option::Option<::core::time::Duration> { #hint }
        fn is_permanent(&self) -> ::core::primitive::bool { #permanent }
        fn had_no_effect(&self) -> ::core::primitive::bool { #no_effect }
    }
}

/// The variable for a field, placed so that errors about it point at its type.
fn binding((_, member, ty): &(FieldRole, Member, &Type)) -> Ident {
    format_ident!("__field_{}", member, span = Span::mixed_site().located_at(ty.span()))
}

/// One case's arm in each method.
struct Arms<'a> {
    krate: &'a TokenStream,
    case: &'a Case<'a>,
    is_generic: bool,
}

impl Arms<'_> {
    fn field(&self, role: &FieldRole) -> Option<Ident> {
        self.case.fields.iter().find(|(own, ..)| own == role).map(binding)
    }

    fn pattern(&self) -> TokenStream {
        let mut fields: Vec<_> = self.case.fields.iter().collect();
        fields.dedup_by_key(|field| &field.1);
        let members = fields.iter().map(|(_, member, _)| member);
        let (path, bindings) = (&self.case.path, fields.iter().copied().map(binding));
        quote!(#path { #(#members: #bindings,)* .. })
    }

    /// `Classify::method` of the transparent field.
    fn inner(&self, method: TokenStream, args: TokenStream) -> Option<TokenStream> {
        let krate = self.krate;
        self.field(&FieldRole::Transparent)
            .map(|field| quote!(#krate::Classify::#method(#field, #args)))
    }

    fn property(&self, name: &Ident) -> TokenStream {
        let (krate, marks) = (self.krate, &self.case.marks);
        let some = |value: TokenStream| quote!(::core::option::Option::Some(#krate::Value::#value));
        let inner = self.inner(quote!(property), quote!(#name));
        // Where several parts supply one property, the first that has a value wins.
        let mut arms: Vec<(&str, TokenStream)> = Vec::new();
        let mut supply = |prop, value| match arms.iter_mut().find(|(own, _)| *own == prop) {
            Some((_, earlier)) => earlier.extend(quote!(.or(#value))),
            None => arms.push((prop, value)),
        };
        for field in &self.case.fields {
            if let (FieldRole::Prop(prop), field) = (&field.0, binding(field)) {
                supply(prop, quote!(#krate::__private::FieldValue::value(#field)));
            }
        }
        if let Some(kind) = &marks.error_type {
            supply("error-type", some(quote!(text(#kind))));
        }
        let status = match self.field(&FieldRole::StatusCode) {
            Some(field) => Some(quote!(#krate::__private::FieldStatus::status(#field))),
            None => marks.status_code.map(|status| some(quote!(from(#status)))),
        };
        if let Some(status) = status {
            supply("error-type", quote!(#status.map(|_| #krate::Value::text("http-status"))));
            supply("status-code", status);
        }
        if inner.is_none() && marks.error_type.is_none() {
            supply("error-type", some(quote!(text("other"))));
        }
        let (props, values): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
        let own = quote!(match #name { #(#props => #values,)* _ => ::core::option::Option::None });
        match inner {
            Some(inner) if props.is_empty() => inner,
            Some(inner) => quote!((#own).or_else(|| #inner)),
            None => own,
        }
    }

    /// What the cause answers to `method`, whether or not the case is transparent.
    fn of_cause(&self, method: TokenStream) -> Option<TokenStream> {
        let krate = self.krate;
        self.inner(method.clone(), quote!()).or_else(|| {
            let Some(cause) = self.field(&FieldRole::Cause) else { return self.of_source(&method) };
            let view = quote!(#krate::__private::classifier_of(#cause).view()(#cause));
            let view = match self.case.fields.iter().find(|(role, ..)| *role == FieldRole::Cause)?.2
            {
                Type::Path(ty) if ty.path.segments.last()?.ident == "Option" => {
                    quote!(#cause.as_ref().map_or(#krate::__private::View::OPAQUE, |#cause| #view))
                }
                _ => view,
            };
            Some(quote!(#krate::Classify::#method(&#view)))
        })
    }

    /// What `Error::source` answers to `method`, for a case in which no field is seen to be the
    /// cause. A generic type may be an `Error` only for some lifetimes, so asking might not compile.
    fn of_source(&self, method: &TokenStream) -> Option<TokenStream> {
        let krate = self.krate;
        (!self.is_generic && !self.case.has(&FieldRole::Skip)).then(
            || quote!(#krate::Classify::#method(&#krate::__private::sources_of(self).view()(self))),
        )
    }

    fn retry_hint(&self) -> TokenStream {
        let none = quote!(::core::option::Option::None);
        let otherwise = self.of_cause(quote!(retry_hint)).unwrap_or(none);
        let Some(field) = self.field(&FieldRole::RetryAfter) else { return otherwise };
        let krate = self.krate;
        quote!(#krate::__private::FieldHint::hint(#field).or(#otherwise))
    }

    fn is_permanent(&self) -> TokenStream {
        match self.case.marks.error_type.as_deref() {
            Some("permanent") => quote!(true),
            _ => self.of_cause(quote!(is_permanent)).unwrap_or_else(|| quote!(false)),
        }
    }

    fn had_no_effect(&self) -> TokenStream {
        match self.case.marks.no_effect {
            true => quote!(true),
            false => self.inner(quote!(had_no_effect), quote!()).unwrap_or_else(|| quote!(false)),
        }
    }
}
