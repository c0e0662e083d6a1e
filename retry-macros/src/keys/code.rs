//! The keys' values that are Rust code, and when each is evaluated.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Expr;

/// A value that is the same for a whole call.
pub struct Value {
    pub code: TokenStream,
    /// It only names a variable or a field. It is then named again wherever it is needed, which
    /// leaves the body free to borrow all of `self`.
    pub is_place: bool,
}

impl Value {
    pub fn new(expr: &Expr) -> Self {
        Self { code: expr.to_token_stream(), is_place: is_place(expr) }
    }
}

fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::Path(_) => true,
        Expr::Field(field) => is_place(&field.base),
        Expr::Reference(reference) => is_place(&reference.expr),
        Expr::Group(group) => is_place(&group.expr),
        _ => false,
    }
}

/// A function or a closure.
pub struct Callback {
    pub code: TokenStream,
    pub kind: CallbackKind,
}

#[derive(PartialEq)]
pub enum CallbackKind {
    /// It has no state of its own, so it is made again after each attempt. It can then borrow what
    /// the body does.
    Borrowing,
    /// A function, or a variable that may hold a closure with state. It is taken once.
    Named,
    /// A `move` closure, or code that makes a closure. It is evaluated once, before any attempt, and
    /// so has to be told the types of its arguments.
    Owning,
}

impl Callback {
    pub fn new(expr: Expr) -> Self {
        let kind = match &expr {
            Expr::Closure(closure) if closure.capture.is_none() => CallbackKind::Borrowing,
            Expr::Path(path) if path.path.get_ident().is_some() => CallbackKind::Named,
            place if is_place(place) => CallbackKind::Borrowing,
            _ => CallbackKind::Owning,
        };
        Self { code: expr.into_token_stream(), kind }
    }

    pub fn made_once(&self) -> Option<&TokenStream> {
        (self.kind != CallbackKind::Borrowing).then_some(&self.code)
    }
}

/// The code of `before_retry`. It is written into the loop even if it looks like a closure, since a
/// real one could not lend `&mut self` to a future.
pub struct Step {
    /// The pattern that takes the last error.
    pub error: Option<TokenStream>,
    pub code: TokenStream,
}

impl Step {
    /// `None` for a closure with more than one argument.
    pub fn new(expr: Expr) -> Option<Self> {
        let (error, body) = match expr {
            Expr::Closure(closure) if closure.inputs.len() > 1 => return None,
            Expr::Closure(closure) => (closure.inputs.first().map(|it| quote!(#it)), *closure.body),
            expr => (None, expr),
        };
        let code = match body {
            Expr::Async(block) => block.block.into_token_stream(),
            body => body.into_token_stream(),
        };
        Some(Self { error, code })
    }
}
