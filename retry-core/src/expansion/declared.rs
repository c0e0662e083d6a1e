//! How a macro declares its site, for `Registry::sites`.

#[cfg(feature = "sites")]
#[doc(hidden)]
#[macro_export]
macro_rules! __declare_site {
    ($kind:ident, $name:expr, $($function:literal)?, $($policy:literal)?, $($rule:literal)?) => {
        $crate::expansion::registration::submit! {
            $crate::expansion::DeclaredSite {
                name: $name,
                kind: $crate::SiteKind::$kind,
                function: $crate::__declare_site!(@option $($function)?),
                policy: $crate::__declare_site!(@option $($policy)?),
                rule: $crate::__declare_site!(@option $($rule)?),
            }
        }
    };
    (@option) => { ::core::option::Option::None };
    (@option $text:literal) => { ::core::option::Option::Some($text) };
}

/// Without the feature, a program pays nothing for it.
#[cfg(not(feature = "sites"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __declare_site {
    ($($site:tt)*) => {};
}
