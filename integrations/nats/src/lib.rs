//! The pathtune controllers on NATS.

pub mod failover;
pub mod pull;

pub use asas_core;
pub use async_nats;
