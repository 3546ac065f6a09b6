//! Counts instructions, given the settings that `emulate` passes to QEMU.

pub use core_timer::{instructions_between, read, start};

#[cfg(target_arch = "arm")]
mod core_timer {
    use cortex_m::peripheral::{SYST, syst::SystClkSource};

    const MEGAHERTZ: u32 = if cfg!(target_abi = "eabihf") { 25 } else { 16 };
    const NANOSECONDS_PER_INSTRUCTION: u32 = 256;

    /// Lets SysTick run freely, which times up to 2.6 million instructions. A program that sets
    /// SysTick up for itself can time anything shorter than its period.
    pub fn start() {
        // SAFETY: a program that calls this leaves SysTick alone.
        let mut timer = unsafe { cortex_m::Peripherals::steal() }.SYST;
        timer.set_clock_source(SystClkSource::Core);
        timer.set_reload(0x00ff_ffff);
        timer.clear_current();
        timer.enable_counter();
    }

    /// A reading.
    #[inline(always)]
    pub fn read() -> u32 {
        SYST::get_current()
    }

    /// The instructions from one reading to a later one.
    pub fn instructions_between(first: u32, second: u32) -> u32 {
        let period = SYST::get_reload() + 1;
        let ticks = u64::from((first + period - second) % period);
        let ticks_per_thousand = u64::from(MEGAHERTZ * NANOSECONDS_PER_INSTRUCTION);
        ((ticks * 1000 + ticks_per_thousand / 2) / ticks_per_thousand) as u32
    }
}

#[cfg(target_arch = "riscv32")]
mod core_timer {
    /// The counter runs from reset.
    pub fn start() {}

    /// A reading.
    #[inline(always)]
    pub fn read() -> u32 {
        let retired;
        // SAFETY: reading a counter has no effect.
        unsafe { core::arch::asm!("csrr {}, minstret", out(reg) retired) };
        retired
    }

    /// The instructions from one reading to a later one.
    pub fn instructions_between(first: u32, second: u32) -> u32 {
        second.wrapping_sub(first)
    }
}
