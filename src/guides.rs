//! Runs the code of the README and the manual as doctests.

macro_rules! pages {
    ($($(#[$condition:meta])* $name:ident $path:literal;)*) => {$(
        $(#[$condition])*
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme "../README.md";
    tutorial "../docs/tutorial.md";
    recipes "../docs/recipes.md";
    schedules "../docs/schedules.md";
    testing "../docs/testing.md";
    migrating "../docs/migrating.md";
    #[cfg(feature = "watch")]
    rules "../docs/rules.md";
    #[cfg(feature = "tokio")]
    hedging "../docs/hedging.md";
    budgets "../docs/budgets.md";
}
