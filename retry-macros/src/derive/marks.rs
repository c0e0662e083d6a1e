//! Reads and checks `#[classify(…)]`.

use crate::errors::Errors;
use proc_macro2::TokenStream;
use quote::ToTokens;
use semantic_retry_core::{model::Builtin, syntax::suggest};
use std::mem;
use syn::{
    Attribute, Expr, ExprLit, Field, Fields, Ident, Lit, Member, Token, Type, ext::IdentExt,
    parse::ParseStream, parse_quote, punctuated::Punctuated,
};

#[derive(Clone, Copy, PartialEq)]
pub enum MarkedItem {
    Type,
    Variant,
}

const CASE_KEYS: &[&str] =
    &["transient", "permanent", "no_effect", "transparent", "status_code", "error_type"];
const KEEP_ONE: &str = "keep one of the two";
const FIELD_KEYS: &[&str] = &["status_code", "retry_after", "prop", "transparent", "skip"];

/// What the attributes of a type or a variant say.
#[derive(Clone, Default)]
pub struct Marks {
    /// From `transient`, `permanent` or `error_type`.
    pub error_type: Option<String>,
    pub status_code: Option<u16>,
    pub no_effect: bool,
    transparent: Option<Ident>,
    pub krate: Option<TokenStream>,
}

/// What a field supplies.
#[derive(PartialEq)]
pub enum FieldRole {
    StatusCode,
    RetryAfter,
    Prop(String),
    /// Whatever the marks do not say.
    Transparent,
    /// Whether the failure is permanent, and its hint. No mark is needed, since losing either is
    /// never safe.
    Cause,
    /// Nothing, although it looks like the cause.
    Skip,
}

/// A struct, or one variant.
pub struct Case<'a> {
    pub path: TokenStream,
    pub marks: Marks,
    pub fields: Vec<(FieldRole, Member, &'a Type)>,
}

fn keys(attributes: &[Attribute], errors: &mut Errors) -> Vec<(Ident, Option<Expr>)> {
    fn key(input: ParseStream<'_>) -> syn::Result<(Ident, Option<Expr>)> {
        let key = Ident::parse_any(input)?;
        Ok((key, input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?))
    }
    let list =
        |input: ParseStream<'_>| Punctuated::<_, Token![,]>::parse_terminated_with(input, key);
    let ours = attributes.iter().filter(|attribute| attribute.path().is_ident("classify"));
    ours.filter_map(|attribute| {
        attribute.parse_args_with(list).map_err(|error| errors.push(error)).ok()
    })
    .flatten()
    .collect()
}

fn literal(value: Option<&Expr>) -> Option<&Lit> {
    match value? {
        Expr::Lit(ExprLit { lit, .. }) => Some(lit),
        Expr::Group(group) => literal(Some(&group.expr)),
        _ => None,
    }
}

fn name_in(value: Option<&Expr>) -> Option<String> {
    match literal(value)? {
        Lit::Str(name) => Some(name.value()).filter(|name| !name.is_empty()),
        _ => None,
    }
}

/// Explains a key that is unknown, in the wrong place, or has the wrong kind of value.
fn refuse(key: &Ident, on_field: bool, errors: &mut Errors) {
    let name = key.to_string();
    let here = if on_field { FIELD_KEYS } else { CASE_KEYS };
    let example = match name.as_str() {
        "status_code" if !on_field => "status_code = 503",
        "error_type" => "error_type = \"authentication\"",
        "prop" => "prop = \"tenant\"",
        other => other,
    };
    let write = format!("write `#[classify({example})]`");
    let (problem, help) = match name.as_str() {
        known if here.contains(&known) && example.contains('=') => {
            ("needs a value of this form", &*write)
        }
        known if here.contains(&known) => ("takes no value here", &*write),
        "crate" => {
            ("goes on the type, with a path", "write `#[classify(crate = ::my_retry)]` above it")
        }
        known if FIELD_KEYS.contains(&known) => {
            ("goes on a field", "move it to the field that holds the value")
        }
        known if CASE_KEYS.contains(&known) => {
            ("goes on a type or a variant", "move it above the one that holds this field")
        }
        _ => return errors.add(key, &format!("unknown key `{name}`"), &suggest(&name, here)),
    };
    errors.add(key, &format!("`{name}` {problem}"), help);
}

impl Marks {
    pub fn read(attributes: &[Attribute], place: MarkedItem, errors: &mut Errors) -> Self {
        let mut marks = Self::default();
        for (key, value) in keys(attributes, errors) {
            let name = key.to_string();
            let earlier =
                match (name.as_str(), &value, literal(value.as_ref()), name_in(value.as_ref())) {
                    ("transient" | "permanent", None, ..) => marks.error_type.replace(name),
                    ("error_type", .., Some(kind)) => marks.error_type.replace(kind),
                    ("status_code", _, Some(Lit::Int(status)), _) => {
                        let Ok(code @ 100..=999) = status.base10_parse() else {
                            let help = "write one such as `503`";
                            errors.add(status, "an HTTP status has three digits", help);
                            continue;
                        };
                        marks.status_code.replace(code).map(|earlier| earlier.to_string())
                    }
                    ("no_effect", None, ..) => {
                        mem::replace(&mut marks.no_effect, true).then_some(name)
                    }
                    ("transparent", None, ..) => {
                        marks.transparent.replace(key.clone()).map(|_| name)
                    }
                    ("crate", Some(path @ Expr::Path(_)), ..) if place == MarkedItem::Type => {
                        marks.krate.replace(path.to_token_stream()).map(|_| name)
                    }
                    _ => {
                        refuse(&key, false, errors);
                        continue;
                    }
                };
            if let Some(earlier) = earlier {
                errors.add(&key, &format!("this is already marked `{earlier}`"), KEEP_ONE);
            }
        }
        marks
    }

    /// A variant's marks, with its enum's as the defaults.
    fn over(self, defaults: &Self) -> Self {
        let says_its_kind = self.error_type.is_some() || self.status_code.is_some();
        let kind = if says_its_kind { &self } else { defaults };
        Self { no_effect: self.no_effect || defaults.no_effect, ..kind.clone() }
    }
}

impl<'a> Case<'a> {
    pub fn new(
        path: TokenStream,
        marks: Marks,
        defaults: &Marks,
        fields: &'a Fields,
        errors: &mut Errors,
    ) -> Self {
        let mut case = Self { path, marks, fields: Vec::new() };
        let members = || fields.iter().zip(fields.members());
        for (field, member) in members() {
            for (key, value) in keys(&field.attrs, errors) {
                let Some(role) = read_role(&key, value.as_ref(), errors) else { continue };
                let is_fixed = role == FieldRole::StatusCode && case.marks.status_code.is_some();
                if is_fixed || case.has(&role) {
                    errors.add(&key, "this is already supplied elsewhere", KEEP_ONE);
                } else {
                    case.fields.push((role, parse_quote!(#member), &field.ty));
                }
            }
        }
        // A transparent variant takes no defaults: the error inside it answers for itself.
        if case.marks.transparent.is_none() && !case.has(&FieldRole::Transparent) {
            let own_status = case.has(&FieldRole::StatusCode);
            case.marks = case.marks.over(defaults);
            case.marks.status_code.take_if(|_| own_status);
        }
        if let Some(key) =
            case.marks.transparent.as_ref().filter(|_| !case.has(&FieldRole::Transparent))
        {
            let count = fields.len();
            if let Some((only, member)) = members().next().filter(|_| count == 1) {
                case.fields.push((FieldRole::Transparent, member, &only.ty));
            } else {
                let name = case.path.clone().into_iter().last().into_token_stream();
                let message =
                    format!("`transparent` needs exactly one field, and `{name}` has {count}");
                let help = "put `#[classify(transparent)]` on the field that holds the cause";
                errors.add(key, &message, help);
            }
        }
        let is_cause = |field: &Field| {
            let is_marked =
                |it: &Attribute| it.path().is_ident("source") || it.path().is_ident("from");
            fields.len() == 1
                || field.ident.as_ref().is_some_and(|name| name == "source")
                || field.attrs.iter().any(is_marked)
        };
        let is_free = |member: &Member| case.fields.iter().all(|(_, taken, _)| taken != member);
        if let Some((cause, member)) = members().find(|it| is_cause(it.0) && is_free(&it.1)) {
            case.fields.push((FieldRole::Cause, member, &cause.ty));
        }
        case
    }

    pub fn has(&self, role: &FieldRole) -> bool {
        self.fields.iter().any(|(own, ..)| own == role)
    }
}

fn read_role(key: &Ident, value: Option<&Expr>, errors: &mut Errors) -> Option<FieldRole> {
    match (key.to_string().as_str(), value, name_in(value)) {
        ("status_code", None, _) => return Some(FieldRole::StatusCode),
        ("retry_after", None, _) => return Some(FieldRole::RetryAfter),
        ("transparent", None, _) => return Some(FieldRole::Transparent),
        ("skip", None, _) => return Some(FieldRole::Skip),
        // As in the policy syntax, `sql_state` is the built-in `sql-state`.
        ("prop", _, Some(name)) => {
            let builtin = Builtin::spelt(&name);
            return Some(FieldRole::Prop(builtin.map_or(name, |builtin| builtin.name().into())));
        }
        _ => refuse(key, true, errors),
    }
    None
}
