//! Links the programs at a fixed address, on Linux with glibc.
//!
//! The readers' tables hold some 100,000 pointers. Relocating them would take longer than a query does.
//! The heap, the stack and the libraries still lie at random addresses.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu")) && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
