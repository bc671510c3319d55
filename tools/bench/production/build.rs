//! bellperson shows its witnesses only to supraseal-c2, so `src/witnesses.rs` steps in before it.

fn main() {
    println!("cargo:rustc-link-arg-bin=production-bench=-Wl,--wrap=generate_groth16_proofs_c");
}
