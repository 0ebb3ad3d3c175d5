//! Has the linker put the functions that every session runs side by side.
//!
//! Linux maps 64 KB of a program around each page that is touched, so scattered functions bring in most of the binary.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=hot-code.ld");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    // The default linkers read such a script, but mold and gold do not.
    let has_own_linker = ["RUSTC_LINKER", "MOLD_PATH"].iter().any(|name| !variable(name).is_empty())
        || ["link", "-fuse-ld"].iter().any(|flag| variable("CARGO_ENCODED_RUSTFLAGS").contains(flag));
    if variable("PROFILE") == "release" && variable("TARGET") == "x86_64-unknown-linux-gnu" && !has_own_linker {
        println!("cargo::rustc-link-arg-bins=-T{}/hot-code.ld", variable("CARGO_MANIFEST_DIR"));
    }
}
