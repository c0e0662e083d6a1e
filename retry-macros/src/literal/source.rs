//! Renders a macro's tokens as text for the one parser, and maps places in the text back.

use crate::errors::Errors;
use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::quote;
use semantic_retry_core::syntax;
use syn::{
    Expr, Lit, Token,
    parse::{ParseStream, Parser},
};

/// A `{expr}` or `{const EXPR}`.
pub struct RustHole {
    pub is_const: bool,
    pub expr: TokenStream,
    pub braces: Group,
}

#[derive(Default)]
pub struct PolicyText {
    pub text: String,
    pub holes: Vec<RustHole>,
    /// Each token's bytes in `text`, and its place in the user's file.
    places: Vec<(syntax::Span, Span)>,
}

impl PolicyText {
    pub fn render(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut source = Self::default();
        source.extend(tokens, errors);
        source
    }

    /// Tokens whose first and last spans are those of `span`, for an error to point at.
    pub fn place(&self, span: syntax::Span) -> TokenStream {
        let mut inside =
            self.places.iter().filter(|(at, _)| at.end > span.start && at.start < span.end);
        let first = inside.next().or(self.places.last());
        let ends = [first, inside.next_back().or(first)];
        let ends =
            ends.map(|end| Ident::new("_", end.map_or_else(Span::call_site, |(_, span)| *span)));
        quote!(#(#ends)*)
    }

    fn extend(&mut self, tokens: TokenStream, errors: &mut Errors) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => self.group(group, errors),
                TokenTree::Ident(ident) => self.push(&ident.to_string(), ident.span()),
                TokenTree::Punct(punct) => {
                    self.push(&punct.to_string(), punct.span());
                    if punct.spacing() == Spacing::Joint {
                        self.text.pop();
                    }
                }
                TokenTree::Literal(literal) => match Lit::new(literal.clone()) {
                    Lit::Str(text) => self.push(&format!("{:?}", text.value()), literal.span()),
                    _ => self.push(&literal.to_string(), literal.span()),
                },
            }
        }
    }

    fn group(&mut self, group: Group, errors: &mut Errors) {
        let (open, close) = match group.delimiter() {
            Delimiter::Parenthesis => ("(", ")"),
            Delimiter::Bracket => ("[", "]"),
            Delimiter::Brace => return self.hole(group, errors),
            Delimiter::None => return self.extend(group.stream(), errors),
        };
        self.push(open, group.span_open());
        self.extend(group.stream(), errors);
        self.push(close, group.span_close());
    }

    fn hole(&mut self, braces: Group, errors: &mut Errors) {
        self.push("{}", braces.span());
        let parse = |input: ParseStream<'_>| {
            let is_const = input.parse::<Option<Token![const]>>()?.is_some();
            let expr = input.cursor().token_stream();
            input.parse::<Expr>().map(|_| (is_const, expr))
        };
        let (is_const, expr) = parse.parse2(braces.stream()).unwrap_or_else(|_| {
            let help = "write `{value}` or `{const VALUE}`";
            errors.add(&braces, "expected one Rust expression in the braces", help);
            Default::default()
        });
        self.holes.push(RustHole { is_const, expr, braces });
    }

    fn push(&mut self, text: &str, span: Span) {
        let start = self.text.len();
        self.text.push_str(text);
        self.places.push((syntax::Span { start, end: self.text.len() }, span));
        self.text.push(' ');
    }
}
