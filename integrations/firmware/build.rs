//! Gives the programs that run a memory map. Those that are only linked need none.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=memory");
    let (folder, scripts) = match var("TARGET").unwrap() {
        target if target.starts_with("thumb") => ("cortex-m", &["link.x"][..]),
        target if target.starts_with("riscv32") => ("riscv", &["memory.x", "link.x"][..]),
        _ => return,
    };
    println!("cargo::rustc-link-search={}/memory/{folder}", var("CARGO_MANIFEST_DIR").unwrap());
    for script in scripts {
        println!("cargo::rustc-link-arg-bin=replay=-T{script}");
        println!("cargo::rustc-link-arg-examples=-T{script}");
    }
}
