//! The controllers for C. `include/pathtune.h` is generated from this crate, comments included.
//!
//! Only `raw` touches raw memory. Other pointers arrive as `Option<&T>`, so a null check cannot be
//! forgotten, and enumerations arrive as plain numbers, so a stray value is only an error.
//! Every `no_mangle` name starts with `pathtune_`, so that it clashes with no other.
//! Each rule brings its code through its own `dyn` table, which the linker drops with its `init`.
#![no_std]

mod status;

mod counter;
mod prefetch;
mod raw;
mod reason;
mod standby;
mod steps;

use core::mem::MaybeUninit;

use status::{PATHTUNE_NULL_POINTER, PATHTUNE_OK, Status};

type Result<T = ()> = core::result::Result<T, Status>;

/// Runs a call that has no result but its status.
fn run(call: impl FnOnce() -> Result) -> Status {
    call().err().unwrap_or(PATHTUNE_OK)
}

/// Runs a call whose result the caller may do without.
fn offer<T>(out: Option<&mut MaybeUninit<T>>, call: impl FnOnce() -> Result<T>) -> Status {
    run(|| {
        let value = call()?;
        if let Some(out) = out {
            out.write(value);
        }
        Ok(())
    })
}

/// Runs a call that is made only for its result.
fn answer<T>(out: Option<&mut MaybeUninit<T>>, call: impl FnOnce() -> Result<T>) -> Status {
    if out.is_none() { PATHTUNE_NULL_POINTER } else { offer(out, call) }
}

fn required<T>(pointer: Option<T>) -> Result<T> {
    pointer.ok_or(PATHTUNE_NULL_POINTER)
}
