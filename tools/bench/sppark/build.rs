use std::env;

fn main() {
    let folder = |name: &str| env::var(name).expect("the crate that sets it is a dependency");
    cc::Build::new()
        .cuda(true)
        .debug(false)
        .warnings(false)
        .flag("-gencode=arch=compute_80,code=compute_80")
        .define("FEATURE_BLS12_381", None)
        .define("__ADX__", None)
        .include(folder("DEP_SPPARK_ROOT"))
        .include(folder("DEP_BLST_C_SRC"))
        .file("src/timed.cu")
        .compile("timed");
    println!("cargo:rerun-if-changed=src/timed.cu");
}
