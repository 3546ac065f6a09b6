//! Every test of the crate, in one program so that it links once.

mod checksum;
mod shares;
mod statistics;
mod sums;
mod time;
mod windows;
