//! Bodies that look as if they consumed an argument, and do not.
#![deny(warnings)]

use semantic_retry::retry;

type Buffer<'a> = &'a mut Vec<u8>;

fn fill(buffer: &mut Vec<u8>) {
    buffer.push(1);
}

fn length(text: String) -> usize {
    text.len()
}

#[retry(policy = "never()", rerun, keep(refilled))]
fn bodies(buffer: Buffer<'_>, hidden: String, matched: Option<String>, closed: String, mut refilled: String) -> Result<usize, ()> {
    fill(buffer);
    let hidden = hidden.clone();
    let sum = matched.clone().map_or(0, |matched| length(matched));
    let sum = std::iter::once(closed.clone()).fold(sum, |sum, closed| sum + length(closed));
    refilled = refilled.to_uppercase();
    let Some(matched) = matched.clone() else { return Err(()) };
    Ok(sum + length(hidden) + length(matched) + refilled.len())
}

fn main() {
    let text = || "ab".to_owned();
    assert_eq!(bodies(&mut Vec::new(), text(), Some(text()), text(), text()), Ok(10));
}
