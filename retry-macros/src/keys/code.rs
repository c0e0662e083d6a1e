//! The keys' values that are Rust code, and when each is evaluated.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, ExprClosure};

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
pub enum Callback {
    /// It has no state of its own, so it is made again after each attempt. It can then borrow what
    /// the body does, and the type of the error is known by the time that it is read.
    Stateless { written: TokenStream, borrowing: TokenStream },
    /// A variable, or a call that makes a closure. It is evaluated once, and keeps its state.
    Stateful(TokenStream),
    /// The same, for a block. The closure at its end has to be told the types of its arguments.
    Block(TokenStream),
}

impl Callback {
    pub fn new(expr: Expr) -> Self {
        let written = expr.to_token_stream();
        match expr {
            // With `move`, it would count in a new copy of each variable after each attempt.
            Expr::Closure(closure) => {
                let borrowing = ExprClosure { capture: None, ..closure }.into_token_stream();
                Self::Stateless { written, borrowing }
            }
            Expr::Block(_) => Self::Block(written),
            Expr::Path(path) if path.path.get_ident().is_some() => Self::Stateful(written),
            place if is_place(&place) => Self::Stateless { borrowing: written.clone(), written },
            _ => Self::Stateful(written),
        }
    }

    pub fn written(&self) -> &TokenStream {
        match self {
            Self::Stateless { written, .. } | Self::Stateful(written) | Self::Block(written) => {
                written
            }
        }
    }

    pub fn made_once(&self) -> Option<&TokenStream> {
        (!matches!(self, Self::Stateless { .. })).then(|| self.written())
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
