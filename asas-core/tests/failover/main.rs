//! The protocol, one message at a time.

mod faults;
mod rig;
mod roles;
