//! Stands in for a hardware abstraction layer: a counter, a slow device and a critical section.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed, Ordering::SeqCst, compiler_fence};

use crate::stopwatch;

const IS_MPS2: bool = cfg!(target_abi = "eabihf");
const MPS2_COUNTER: usize = 0x4002_8018;
const MPS2_PRESCALE: usize = 0x4002_801c;
const NRF51_TIMER_START: usize = 0x4000_8000;
const NRF51_TIMER_CAPTURE: usize = 0x4000_8040;
const NRF51_TIMER_PRESCALER: usize = 0x4000_8510;
const NRF51_TIMER_CAPTURED: usize = 0x4000_8540;

fn write(register: usize, value: u32) {
    // SAFETY: every caller names a register of the board's timer, which only this module uses.
    unsafe { (register as *mut u32).write_volatile(value) }
}

/// Starts the counter.
pub fn start_counter() {
    if IS_MPS2 {
        write(MPS2_PRESCALE, 24);
    } else {
        write(NRF51_TIMER_PRESCALER, 4);
        write(NRF51_TIMER_START, 1);
    }
}

/// Counts microseconds, and wraps every 65 ms.
pub fn counter() -> u16 {
    if !IS_MPS2 {
        write(NRF51_TIMER_CAPTURE, 1);
    }
    let register = if IS_MPS2 { MPS2_COUNTER } else { NRF51_TIMER_CAPTURED };
    // SAFETY: reading the count has no effect.
    unsafe { (register as *const u32).read_volatile() as u16 }
}

/// How many polls a fetch takes.
const FETCH_POLLS: usize = 8;
static IN_FLIGHT: [AtomicU32; FETCH_POLLS] = [const { AtomicU32::new(0) }; FETCH_POLLS];

/// Asks the device for blocks. Call this once after each poll.
pub fn start_fetches(blocks: u32) {
    IN_FLIGHT[0].store(blocks, Relaxed);
}

/// How many blocks have arrived since the last poll.
pub fn poll_fetches() -> u32 {
    IN_FLIGHT.iter().fold(0, |younger, stage| {
        let older = stage.load(Relaxed);
        stage.store(younger, Relaxed);
        older
    })
}

static LOCKED_AT: AtomicU32 = AtomicU32::new(0);
static LONGEST_LOCK: AtomicU32 = AtomicU32::new(0);

/// The most instructions that any critical section has taken.
pub fn longest_lock() -> u32 {
    LONGEST_LOCK.load(Relaxed)
}

/// Masks interrupts, as `cortex-m`'s `critical-section-single-core` does, and times itself.
struct TimedLock;
critical_section::set_impl!(TimedLock);

// SAFETY: there is one core, and its interrupts stay masked until the outermost release.
unsafe impl critical_section::Impl for TimedLock {
    unsafe fn acquire() -> bool {
        let outermost = cortex_m::register::primask::read().is_active();
        cortex_m::interrupt::disable();
        if outermost {
            LOCKED_AT.store(stopwatch::read(), Relaxed);
        }
        compiler_fence(SeqCst);
        outermost
    }

    unsafe fn release(outermost: bool) {
        compiler_fence(SeqCst);
        if outermost {
            let now = stopwatch::read();
            let held = stopwatch::instructions_between(LOCKED_AT.load(Relaxed), now);
            LONGEST_LOCK.store(longest_lock().max(held), Relaxed);
            // SAFETY: interrupts were enabled when this section began.
            unsafe { cortex_m::interrupt::enable() };
        }
    }
}
