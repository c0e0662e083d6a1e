//! Globs, as Golem matches them.

const MAX_BRACES: usize = 8;

/// Whether `glob-match` is known to finish quickly on this pattern.
pub(crate) const fn is_quick(pattern: &str) -> bool {
    let mut braces = 0;
    let mut rest = pattern.as_bytes();
    while let [byte, tail @ ..] = rest {
        braces += (*byte == b'{') as usize;
        rest = tail;
    }
    braces <= MAX_BRACES
}

pub(crate) const ADVICE: &str = "split it into simpler globs, joined with `||`";
