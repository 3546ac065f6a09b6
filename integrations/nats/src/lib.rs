//! The pathtune controllers on NATS.

pub mod pull;

pub use async_nats;
