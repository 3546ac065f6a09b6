//! Drives every rule of both controllers through the same seeded events, on a board or the host.
//!
//! It prints every decision, with floats in their shortest exact form, so equal text means equal
//! bits. On a board it also prints what the calls cost, in lines that start with `=`.
#![cfg_attr(target_os = "none", no_std, no_main)]

mod dice;
mod meter;
mod output;
mod prefetch;
mod queue;
mod standby;

#[cfg(all(target_os = "none", target_arch = "arm"))]
use cortex_m_rt::entry;
#[cfg(all(target_os = "none", target_arch = "riscv32"))]
use riscv_rt::entry;

#[cfg(target_os = "none")]
#[entry]
fn reset() -> ! {
    main();
    semihosting::process::exit(0)
}

fn main() {
    meter::calibrate();
    prefetch::replay_every_rule();
    standby::replay_every_rule();
}
