//! The pathtune controllers on NATS.

pub use async_nats;
