//! Generates the parser, and the static form of the instruction table.

mod table;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=table");
    let out = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("rows.rs"), table::generate()?)?;
    lalrpop::Configuration::new().emit_rerun_directives(true).set_in_dir("src").process()
}
