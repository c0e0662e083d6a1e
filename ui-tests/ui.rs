//! What the compiler says of each mistake. After a change, run with `TRYBUILD=overwrite` and read
//! every changed `.stderr` as a stranger would: one error for one mistake, in its place, with the fix.

#[test]
fn our_messages() {
    let cases = trybuild::TestCases::new();
    for folder in ["tokens", "strings", "attribute", "derive"] {
        cases.compile_fail(format!("{folder}/*.rs"));
    }
}

#[rustversion::attr(
    not(stable(1.95)),
    ignore = "these are worded by rustc, and recorded with 1.95"
)]
#[test]
fn type_errors() {
    trybuild::TestCases::new().compile_fail("types/*.rs");
}

#[test]
fn what_must_compile() {
    trybuild::TestCases::new().pass("pass/*.rs");
}
