//! Widens a wrapping hardware counter to ticks.

use core::cell::RefCell;
use core::mem::MaybeUninit;

use abr_core::Widener;

use crate::raw::{Storage, Word};
use crate::status::*;
use crate::steps::borrow;
use crate::{answer, run};

/// The length of a counter's storage.
pub const PATHTUNE_COUNTER_WORDS: usize = 6;

/// One word of the storage that widens a counter.
#[repr(C)]
pub struct Counter {
    opaque: u64,
}

pub enum Width {
    Short(Widener<16>),
    Medium(Widener<24>),
    Long(Widener<32>),
}

impl Word for Counter {
    const TAG: u64 = u64::from_be_bytes(*b"counter1");
    type Api = RefCell<Width>;
}

/// Prepares to widen an up-counter of 16, 24 or 32 `bits`.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_counter_init(
    counter: Storage<Counter>,
    size: usize,
    bits: u32,
) -> Status {
    let width = match bits {
        16 => Width::Short(Widener::new()),
        24 => Width::Medium(Widener::new()),
        32 => Width::Long(Widener::new()),
        _ => return PATHTUNE_UNKNOWN_VALUE,
    };
    run(|| counter.init::<PATHTUNE_COUNTER_WORDS, _>(size, RefCell::new(width), |cell| cell))
}

/// Gives the tick of a reading. Call it at least twice in each period of the counter: a reading
/// over half a period ahead is taken for an old one. If the counter runs down, pass `~reading`.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_counter_widen(
    counter: Storage<Counter>,
    reading: u32,
    tick: Option<&mut MaybeUninit<u64>>,
) -> Status {
    answer(tick, || {
        Ok(match &mut *borrow(counter.get()?)? {
            Width::Short(widener) => widener.widen(reading).0,
            Width::Medium(widener) => widener.widen(reading).0,
            Width::Long(widener) => widener.widen(reading).0,
        })
    })
}
