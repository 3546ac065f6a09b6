//! How much to prefetch.
#![no_std]
