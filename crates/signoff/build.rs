//! Has the linker put the functions that every session runs side by side.
//!
//! Linux maps 64 KB of a program around each page that is touched, so scattered functions bring in most of the binary.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=hot-code.ld");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    // The default linkers read such a script, but mold and gold do not.
    let has_own_linker = ["RUSTC_LINKER", "MOLD_PATH"].iter().any(|name| !variable(name).is_empty())
        || ["link", "-fuse-ld"].iter().any(|flag| variable("CARGO_ENCODED_RUSTFLAGS").contains(flag));
    if variable("PROFILE") == "release" && variable("TARGET") == "x86_64-unknown-linux-gnu" && !has_own_linker {
        println!("cargo::rustc-link-arg-bins=-T{}/hot-code.ld", variable("CARGO_MANIFEST_DIR"));
        if has_lld(&variable("RUSTC")) {
            // Generic code has many copies that compile to the same bytes.
            println!("cargo::rustc-link-arg-bins=-Wl,--icf=all");
        }
    }
}

/// Rust's own releases link with it. A distribution's may use GNU ld, which cannot fold functions.
fn has_lld(rustc: &str) -> bool {
    Command::new(rustc).args(["--print", "target-libdir"]).output().is_ok_and(|printed| {
        Path::new(String::from_utf8_lossy(&printed.stdout).trim()).with_file_name("bin/gcc-ld/ld.lld").exists()
    })
}
