//! The rival rules that the benchmarks compare with.

mod rivals;

pub use rivals::{Doubling, Histogram, Policy, Rival};
