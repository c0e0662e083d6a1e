//! Globs, and which of them are safe to match.
//!
//! `glob-match`, which Golem uses, takes time in proportion to the pattern times the text, however
//! many stars and braces there are, as long as no star is inside braces. With one there, it can
//! take hours on `*{*{*{*a}}}` and never ends on `{/**/[}],*b**`. So a star may stand in braces only
//! in the plain form `{*.a.com,*.b.com}`, where no other star can lead back to it.

const MAX_BYTES: usize = 4096;

#[cfg(feature = "parse")]
pub(crate) const ADVICE: &str =
    "keep it under 4 KiB, and move each `*` out of its braces: join the alternatives with `||`";

#[cfg(any(feature = "std", feature = "parse"))]
pub(super) fn matches(text: &str, pattern: &str) -> bool {
    glob_match::glob_match(pattern, text)
}

#[cfg(not(any(feature = "std", feature = "parse")))]
pub(super) fn matches(_: &str, _: &str) -> bool {
    false
}

/// Without `std` there is no matcher, so every glob is a fault.
pub(super) const fn is_usable(pattern: &str) -> bool {
    cfg!(any(feature = "std", feature = "parse")) && is_quick(pattern)
}

pub(crate) const fn is_quick(pattern: &str) -> bool {
    let (mut star_inside, mut is_plain) = (false, true);
    // After a `[` or a `\` in braces, a `}` may be an ordinary character that closes nothing.
    let (mut depth, mut closers_count) = (0_u32, true);
    let mut rest = pattern.as_bytes();
    while let ([byte, tail @ ..], ..=MAX_BYTES) = (rest, pattern.len()) {
        match (*byte, depth) {
            (b'{', _) => (depth, is_plain) = (depth + 1, is_plain && depth == 0),
            (b'}', 1..) if closers_count => depth -= 1,
            (b'[' | b'\\', 1..) => (closers_count, is_plain) = (false, false),
            (b'*', 0) => is_plain = false,
            (b'*', _) => (star_inside, is_plain) = (true, is_plain && !matches!(tail, [b'*', ..])),
            _ => {}
        }
        rest = tail;
    }
    rest.is_empty() && (is_plain || !star_inside)
}
