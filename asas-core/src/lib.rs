//! How much to ship to a standby.
#![no_std]
