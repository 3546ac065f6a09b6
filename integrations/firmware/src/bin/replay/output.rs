use core::fmt::Arguments;

/// Prints a line in one write, since each write stops the emulator.
#[cfg(target_os = "none")]
#[inline(never)]
pub fn line(text: Arguments) {
    use core::fmt::Write;

    let mut line = heapless::String::<1024>::new();
    writeln!(line, "{text}").expect("a line fits its buffer");
    semihosting::print!("{line}");
}

#[cfg(not(target_os = "none"))]
pub fn line(text: Arguments) {
    println!("{text}");
}

/// Prints a measurement, which only a board has.
pub fn figure(subject: &str, measure: &str, value: u32) {
    if cfg!(target_os = "none") {
        line(format_args!("= {subject} {measure} {value}"));
    }
}
