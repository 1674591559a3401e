//! The binary embeds `problems/`, and Cargo does not notice new files there by itself.

fn main() {
    println!("cargo::rerun-if-changed=problems");
    println!("cargo::rerun-if-changed=src/package/template");
}
