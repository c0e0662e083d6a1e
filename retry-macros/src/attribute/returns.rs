//! Reads from a signature whether its function is async, and what it returns.

use syn::{
    GenericArgument, Path, PathArguments, ReturnType, Signature, Type, TypeParamBound,
    punctuated::Punctuated, token::Plus,
};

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
    pub fn of(signature: &'a Signature) -> Self {
        let written = match &signature.output {
            ReturnType::Type(_, ty) => Some(unwrapped(ty)),
            ReturnType::Default => None,
        };
        let (style, output) = match written {
            _ if signature.asyncness.is_some() => (ReturnStyle::AsyncFn, written),
            _ => written.and_then(future).unwrap_or((ReturnStyle::Blocking, written)),
        };
        Self { style, output }
    }

    /// Whether the output is plainly no `Result`. An alias can only be judged by the compiler.
    pub fn is_plainly_no_result(&self) -> bool {
        match self.output {
            None => matches!(self.style, ReturnStyle::Blocking | ReturnStyle::AsyncFn),
            Some(ty @ Type::Path(path)) => {
                let name = last_segment(&path.path).0;
                is_primitive(ty) || matches!(name.as_str(), "Option" | "String" | "Vec" | "Box")
            }
            Some(other) => !matches!(other, Type::Macro(_)),
        }
    }
}

fn future(ty: &Type) -> Option<(ReturnStyle, Option<&Type>)> {
    let path = match ty {
        Type::ImplTrait(bounds) => {
            return Some((ReturnStyle::ImplFuture, future_output(&bounds.bounds)?));
        }
        Type::Path(path) => &path.path,
        _ => return None,
    };
    let output = match last_segment(path) {
        (name, output) if name.ends_with("BoxFuture") => output,
        (name, Some(Type::Path(boxed))) if name == "Pin" => match last_segment(&boxed.path) {
            (name, Some(Type::TraitObject(object))) if name == "Box" => {
                future_output(&object.bounds)?
            }
            (name, Some(Type::ImplTrait(opaque))) if name == "Box" => {
                future_output(&opaque.bounds)?
            }
            _ => return None,
        },
        _ => return None,
    };
    Some((ReturnStyle::BoxedFuture, output))
}

/// `Some` if one of the bounds is `Future`, with its `Output` if that is written.
fn future_output(bounds: &Punctuated<TypeParamBound, Plus>) -> Option<Option<&Type>> {
    bounds.iter().find_map(|bound| match bound {
        TypeParamBound::Trait(bound) => {
            Some(last_segment(&bound.path)).filter(|it| it.0 == "Future").map(|it| it.1)
        }
        _ => None,
    })
}

/// The last name in a path, and the last type in its angle brackets.
fn last_segment(path: &Path) -> (String, Option<&Type>) {
    let Some(segment) = path.segments.last() else { return Default::default() };
    let ty = match &segment.arguments {
        PathArguments::AngleBracketed(arguments) => {
            arguments.args.iter().rev().find_map(|argument| match argument {
                GenericArgument::Type(ty) => Some(unwrapped(ty)),
                GenericArgument::AssocType(assoc) => Some(unwrapped(&assoc.ty)),
                _ => None,
            })
        }
        _ => None,
    };
    (segment.ident.to_string(), ty)
}

pub fn unwrapped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => unwrapped(&group.elem),
        Type::Paren(paren) => unwrapped(&paren.elem),
        _ => ty,
    }
}

pub fn is_primitive(ty: &Type) -> bool {
    const PRIMITIVES: [&str; 16] = [
        "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16",
        "u32", "u64", "u128", "usize",
    ];
    let Type::Path(path) = ty else { return false };
    path.path.get_ident().is_some_and(|name| PRIMITIVES.contains(&name.to_string().as_str()))
}
