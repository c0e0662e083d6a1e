//! Puts a page of docs/ into rustdoc.

/// The text of a page. Its links to other pages are defined at its end, as files. Markdown takes the
/// first definition of a link, so those in front of it here lead to the `manual` module instead.
macro_rules! page {
    ($name:ident) => {
        page!($name links tutorial recipes migrating comparison rerun attribute syntax classify schedules
            testing http grpc postgres failures adapters rules command fleet budgets
            hedging observability platforms golem architecture performance)
    };
    ($name:ident links $($other:ident)*) => {
        concat!(
            $("[", stringify!($other), "]: crate::manual::", stringify!($other), "\n",)*
            "\n",
            include_str!(concat!("../docs/", stringify!($name), ".md")),
        )
    };
}
