//! Time, and the exact integer accumulators that `abr-core` and `asas-core` share.
//!
//! ```
//! use sample_path::{Clock, Integral, Tick};
//!
//! let (mut clock, mut area, mut level) = (Clock::new(), Integral::new(), 0);
//! for (at, new_level) in [(100, 3), (110, 1), (130, 0)] {
//!     area.add(level, clock.advance(Tick(at)));
//!     level = new_level;
//! }
//! assert_eq!(area.sum(), 3 * 10 + 20);
//! ```
//!
//! A tick is whatever unit the caller counts in. Recording takes constant time, with no division
//! and no floating point. Sums are exact up to `u64::MAX`; there they saturate and say so.
//! Nothing in this crate panics or allocates.
#![no_std]

mod clock;
mod history;
mod integral;
mod occupancy;
mod real;
mod sum;
mod tick;
mod widener;
mod windowed;

pub use clock::Clock;
pub use history::History;
pub use integral::Integral;
pub use occupancy::{Occupancy, Periods};
pub use real::Real;
pub use tick::Tick;
pub use widener::Widener;
pub use windowed::{WindowedMean, WindowedRate};
