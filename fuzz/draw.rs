//! Numbers for the fuzz targets: mostly small, so that events are often possible, and of any size.

use abr_core::Tick;
use arbitrary::{Result, Unstructured};

/// Any `u64`, and a small one seven times in eight.
pub fn amount(input: &mut Unstructured) -> Result<u64> {
    Ok(match input.arbitrary::<u8>()? {
        small @ ..224 => u64::from(small % 8) << (small / 64),
        _ => input.arbitrary::<u64>()? >> input.int_in_range(0..=63)?,
    })
}

/// Any `u32`, mostly small.
pub fn count(input: &mut Unstructured) -> Result<u32> {
    Ok(amount(input)?.try_into().unwrap_or(u32::MAX))
}

/// Moves the clock on, and back when it wraps.
pub fn later(now: &mut Tick, input: &mut Unstructured) -> Result<Tick> {
    *now = Tick(now.0.wrapping_add(amount(input)?));
    Ok(*now)
}
