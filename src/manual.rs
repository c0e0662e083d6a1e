//! The manual. Start with the [`tutorial`], then the [`recipes`]; the rest is for looking things up.

macro_rules! pages {
    ($($name:ident: $is_tested:meta;)*) => {$(
        #[cfg_attr(any(not(doctest), $is_tested), doc = page!($name))]
        pub mod $name {}
    )*};
}

// Each page, with the builds in which its code is tested from here. `any()` is none: that page is
// also the documentation of an item, or needs the servers in tests/adapters.
pages! {
    tutorial: feature = "default";
    recipes: feature = "default";
    migrating: feature = "default";
    comparison: all();
    rerun: any();
    attribute: any();
    syntax: any();
    classify: any();
    schedules: feature = "default";
    testing: feature = "default";
    http: any();
    grpc: any();
    postgres: any();
    failures: all();
    adapters: any();
    rules: all(feature = "default", feature = "watch");
    command: all();
    fleet: feature = "fleet";
    budgets: feature = "default";
    hedging: feature = "default";
    observability: all();
    platforms: any();
    golem: any();
    architecture: all();
    performance: all();
}

#[cfg(all(doctest, feature = "default"))]
#[doc = include_str!("../README.md")]
mod readme {}
