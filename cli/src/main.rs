//! The `pathtune` command.

fn main() {}
