//! Prints the C header of the library in the current folder.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let config = cbindgen::Config::from_file("cbindgen.toml")?;
    let builder = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs");
    builder.generate()?.write(std::io::stdout());
    Ok(())
}
