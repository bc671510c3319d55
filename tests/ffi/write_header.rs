//! Writes filecoin-ffi's C header. Its own way, a test, would compile the whole library again.

// Linking the library registers its functions.
use filcrypto as _;

fn main() -> std::io::Result<()> {
    safer_ffi::headers::builder().to_file("filcrypto.h")?.generate()
}
