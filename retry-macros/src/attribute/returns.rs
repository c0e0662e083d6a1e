//! Reads from a signature whether its function is async, and what it returns.

use super::function::Function;
use syn::{GenericArgument, PathArguments, PathSegment, Type, TypeParamBound};

type TraitBounds = syn::punctuated::Punctuated<TypeParamBound, syn::token::Plus>;

/// How a function gives its output.
#[derive(Clone, Copy, PartialEq)]
pub enum ReturnStyle {
    Blocking,
    AsyncFn,
    /// `impl Future`
    ImplFuture,
    /// `Pin<Box<dyn Future>>`, or its alias `BoxFuture`.
    BoxedFuture,
}

pub struct Returns<'a> {
    pub style: ReturnStyle,
    /// What the caller has after any `.await`. `None` is `()`, or not written.
    pub output: Option<&'a Type>,
}

impl<'a> Returns<'a> {
    pub fn of(function: &'a Function) -> Self {
        let written = function.return_type().map(unwrapped);
        let (style, output) = match written {
            _ if function.signature.asyncness.is_some() => (ReturnStyle::AsyncFn, written),
            _ => written.and_then(future).unwrap_or((ReturnStyle::Blocking, written)),
        };
        Self { style, output }
    }

    /// Whether the output is plainly no `Result`. An alias can only be judged by the compiler.
    pub fn is_plainly_no_result(&self) -> bool {
        let Some(output) = self.output else {
            return matches!(self.style, ReturnStyle::Blocking | ReturnStyle::AsyncFn);
        };
        match name_and_arguments(output) {
            Some((name, _)) => {
                is_primitive(output) || matches!(&*name, "Option" | "String" | "Vec" | "Box")
            }
            None => !matches!(output, Type::Macro(_)),
        }
    }
}

/// `Some` if `ty` is written as a future, with its output if that is written too.
fn future(ty: &Type) -> Option<(ReturnStyle, Option<&Type>)> {
    if let Type::ImplTrait(opaque) = ty {
        return Some((ReturnStyle::ImplFuture, future_output(&opaque.bounds)?));
    }
    let (name, arguments) = name_and_arguments(ty)?;
    let output = match pinned_box(ty) {
        _ if name.ends_with("BoxFuture") => arguments.last().copied(),
        Some(Type::TraitObject(object)) => future_output(&object.bounds)?,
        Some(Type::ImplTrait(opaque)) => future_output(&opaque.bounds)?,
        _ => return None,
    };
    Some((ReturnStyle::BoxedFuture, output))
}

fn future_output(bounds: &TraitBounds) -> Option<Option<&Type>> {
    let is_future = traits(bounds).iter().any(|bound| bound.ident == "Future");
    is_future.then(|| associated(bounds, "Output").map(unwrapped))
}

/// The `T` of `Pin<Box<T>>`.
pub fn pinned_box(ty: &Type) -> Option<&Type> {
    held_by("Box", held_by("Pin", ty)?)
}

/// The `T` of `holder<T>`.
pub fn held_by<'a>(holder: &str, ty: &'a Type) -> Option<&'a Type> {
    name_and_arguments(ty).filter(|(name, _)| name == holder)?.1.first().copied()
}

/// The last name in a path, and the types in its angle brackets.
pub fn name_and_arguments(ty: &Type) -> Option<(String, Vec<&Type>)> {
    let Type::Path(path) = ty else { return None };
    let segment = path.path.segments.last()?;
    let types = arguments(segment).into_iter().filter_map(|argument| {
        if let GenericArgument::Type(ty) = argument { Some(unwrapped(ty)) } else { None }
    });
    Some((segment.ident.to_string(), types.collect()))
}

/// The last name of each trait among the bounds.
pub fn traits(bounds: &TraitBounds) -> Vec<&PathSegment> {
    let last_name = bounds.iter().filter_map(|bound| {
        if let TypeParamBound::Trait(bound) = bound { bound.path.segments.last() } else { None }
    });
    last_name.collect()
}

/// The `T` of `name = T` in one of the bounds.
pub fn associated<'a>(bounds: &'a TraitBounds, name: &str) -> Option<&'a Type> {
    traits(bounds).into_iter().flat_map(arguments).find_map(|argument| match argument {
        GenericArgument::AssocType(associated) if associated.ident == name => Some(&associated.ty),
        _ => None,
    })
}

fn arguments(segment: &PathSegment) -> Vec<&GenericArgument> {
    let PathArguments::AngleBracketed(bracketed) = &segment.arguments else { return Vec::new() };
    bracketed.args.iter().collect()
}

pub fn unwrapped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => unwrapped(&group.elem),
        Type::Paren(paren) => unwrapped(&paren.elem),
        _ => ty,
    }
}

pub fn is_primitive(ty: &Type) -> bool {
    const PRIMITIVES: &str =
        "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
    let Type::Path(path) = ty else { return false };
    path.path
        .get_ident()
        .is_some_and(|name| PRIMITIVES.split(' ').any(|primitive| name == primitive))
}
