//! What the programs in this package need from an emulated board.
#![no_std]

#[cfg(all(target_os = "none", target_arch = "arm"))]
pub mod board;
#[cfg(target_os = "none")]
pub mod stopwatch;
