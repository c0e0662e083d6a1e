//! The situations that backon 1.7 tests, other than the tick arithmetic inside its Embassy timer.

mod calls;
mod jitter;
mod saturation;
mod sleepers;
mod totals;
mod waits;

use backon::{ConstantBuilder, ExponentialBuilder, FibonacciBuilder};

const CONSTANT: ConstantBuilder = ConstantBuilder::new();
const EXPONENTIAL: ExponentialBuilder = ExponentialBuilder::new();
const FIBONACCI: FibonacciBuilder = FibonacciBuilder::new();
