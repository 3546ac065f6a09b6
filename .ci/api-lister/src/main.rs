//! Prints the public items in a rustdoc JSON file, one to a line.

use std::error::Error;

/// Auto traits that follow from the fields and that no caller of ours depends on.
const INCIDENTAL: [&str; 4] =
    ["::Freeze for", "Unpin for", "UnwindSafe for", "::StructuralPartialEq for"];

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: api-lister RUSTDOC.json")?;
    let api = public_api::Builder::from_rustdoc_json(path).omit_blanket_impls(true).build()?;
    let mut in_trait_impl = false;
    for line in api.items().map(ToString::to_string) {
        if line.starts_with("impl") {
            in_trait_impl = line.contains(" for ");
        }
        // A trait's methods are implied by the line that implements it.
        let implied = in_trait_impl && line.starts_with("pub fn") && is_method(&line);
        in_trait_impl &= line.starts_with("impl") || line.starts_with("pub type") || implied;
        if !implied && !INCIDENTAL.iter().any(|name| line.contains(name)) {
            println!("{line}");
        }
    }
    Ok(())
}

/// Whether a function's path passes through a type, whose name is capitalised.
fn is_method(line: &str) -> bool {
    let path = line.split(['(', '<']).next().unwrap_or(line);
    path.contains(char::is_uppercase)
}
