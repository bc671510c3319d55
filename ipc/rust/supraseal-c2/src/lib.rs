//! The API of the `supraseal-c2` crate, served by a Sealant agent.
//!
//! bellperson's `cuda-supraseal` feature calls this API. With this crate patched in, its proofs
//! come from `sealantd`, and the program links no CUDA:
//!
//! ```toml
//! [patch.crates-io]
//! supraseal-c2 = { path = "sealant/ipc/rust/supraseal-c2" }
//! ```
//!
//! The variables of [`sealant::Config`] configure it. The proving calls return nothing, so they
//! panic on failure, with the agent's code and text.
#![warn(missing_docs)]

mod assignment;

use std::path::PathBuf;

pub use assignment::Assignment;
use sealant::{Client, Code, Error, Partition, Result};

/// What `sealant doctor --program` looks for. Live code refers to it, so no linker drops it.
const MARKER: &str = concat!("SEALANT-LINKED:supraseal-c2:", env!("CARGO_PKG_VERSION"), ";");

/// The error type, under the name that the published crate gives it.
pub mod cuda {
    use std::fmt;

    /// Why [`SRS::try_new`](crate::SRS::try_new) failed.
    #[derive(Clone, Debug)]
    pub struct Error {
        /// A [`sealant::Code`]; never zero.
        pub code: i32,
        text: String,
    }

    impl From<sealant::Error> for Error {
        fn from(error: sealant::Error) -> Self {
            Self { code: error.code().0.into(), text: error.to_string() }
        }
    }

    impl From<&Error> for String {
        fn from(error: &Error) -> Self {
            error.text.clone()
        }
    }

    impl From<Error> for String {
        fn from(error: Error) -> Self {
            error.text
        }
    }

    impl fmt::Display for Error {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(&self.text)
        }
    }

    impl std::error::Error for Error {}
}

/// A handle on proving parameters. It stays valid when the agent restarts or evicts them.
#[derive(Clone, Debug, Default)]
pub struct SRS(Option<(Client, sealant::Srs)>);

impl SRS {
    /// Opens a `.params` file and has the agent start loading it.
    ///
    /// The agent keeps parameters for as long as it has room, whatever `_cache` says.
    pub fn try_new(srs_path: PathBuf, _cache: bool) -> Result<Self, cuda::Error> {
        std::hint::black_box(MARKER);
        let client = Client::from_env()?;
        let srs = client.load(srs_path)?;
        Ok(Self(Some((client, srs))))
    }

    /// Has the agent drop the parameters from memory. The next proof loads them again.
    pub fn evict(&self) {
        if let Some((client, srs)) = &self.0 {
            // An agent that cannot be reached, or does not hold them, has nothing to drop.
            let _ = client.evict(srs);
        }
    }
}

/// Proves each assignment with its `r` and `s`. This is the call of bellperson 0.27.
///
/// `S` must be laid out as `blst_fr`, and `PR` as the affine points A, B and C of blst. `proofs` may
/// be uninitialised. As in the published crate, the pointers in `provers` are trusted.
///
/// # Panics
///
/// If any proof cannot be made. `proofs` is then untouched.
pub fn generate_groth16_proofs<S, PR>(
    provers: &[Assignment<S>],
    r_s: &[S],
    s_s: &[S],
    proofs: &mut [PR],
    srs: &SRS,
) {
    prove(provers, r_s, s_s, proofs, srs).unwrap_or_else(|error| fail(&error));
}

/// Proves circuits that share their sizes and densities. This is the call of bellperson 0.26.
///
/// `D` must be a 64-bit word. All else is as for [`generate_groth16_proofs`].
#[allow(clippy::too_many_arguments)]
pub fn generate_groth16_proof<S, D, PR>(
    ntt_a_scalars: &[*const S],
    ntt_b_scalars: &[*const S],
    ntt_c_scalars: &[*const S],
    ntt_scalars_actual_size: usize,
    input_assignments: &[*const S],
    aux_assignments: &[*const S],
    input_assignments_size: usize,
    aux_assignments_size: usize,
    a_aux_density_bv: &[D],
    b_g1_input_density_bv: &[D],
    b_g1_aux_density_bv: &[D],
    a_aux_total_density: usize,
    b_g1_input_total_density: usize,
    b_g1_aux_total_density: usize,
    num_circuits: usize,
    r_s: &[S],
    s_s: &[S],
    proofs: &mut [PR],
    srs: &SRS,
) {
    let (inputs, aux) = (input_assignments_size, aux_assignments_size);
    let words = |density: &[D], bits: usize| {
        require(size_of::<D>() == 8, || "a density must consist of 64-bit words".into())?;
        require(density.len() >= bits.div_ceil(64), || {
            format!("a density of {} words cannot cover {bits} variables", density.len())
        })?;
        Ok::<_, Error>(density.as_ptr().cast::<usize>())
    };
    let assignment = |i: usize| {
        Ok(Assignment {
            a_aux_density: words(a_aux_density_bv, aux)?,
            a_aux_bit_len: aux,
            a_aux_popcount: a_aux_total_density,
            b_inp_density: words(b_g1_input_density_bv, inputs)?,
            b_inp_bit_len: inputs,
            b_inp_popcount: b_g1_input_total_density,
            b_aux_density: words(b_g1_aux_density_bv, aux)?,
            b_aux_bit_len: aux,
            b_aux_popcount: b_g1_aux_total_density,
            a: ntt_a_scalars[i],
            b: ntt_b_scalars[i],
            c: ntt_c_scalars[i],
            abc_size: ntt_scalars_actual_size,
            inp_assignment_data: input_assignments[i],
            inp_assignment_size: inputs,
            aux_assignment_data: aux_assignments[i],
            aux_assignment_size: aux,
        })
    };
    [ntt_a_scalars, ntt_b_scalars, ntt_c_scalars, input_assignments, aux_assignments]
        .iter()
        .try_for_each(|pointers| one_each(num_circuits, pointers.len(), "vectors of one kind"))
        .and_then(|()| (0..num_circuits).map(assignment).collect::<Result<Vec<_>>>())
        .and_then(|provers| prove(&provers, r_s, s_s, proofs, srs))
        .unwrap_or_else(|error| fail(&error));
}

/// filecoin-ffi shows a panic's text only if it is a `&'static str`, so each failure leaks its text.
fn fail(error: &Error) -> ! {
    std::panic::panic_any::<&'static str>(error.to_string().leak())
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    holds.then_some(()).ok_or_else(|| Error::new(Code::BAD_ARGUMENT, message()))
}

fn one_each(circuits: usize, given: usize, what: &str) -> Result<()> {
    require(given == circuits, || format!("{circuits} circuits came with {given} {what}"))
}

fn prove<S, PR>(
    provers: &[Assignment<S>],
    r_s: &[S],
    s_s: &[S],
    proofs: &mut [PR],
    srs: &SRS,
) -> Result<()> {
    let count = provers.len();
    one_each(count, r_s.len(), "values of r")?;
    one_each(count, s_s.len(), "values of s")?;
    one_each(count, proofs.len(), "places for proofs")?;
    let sizes = (size_of::<S>(), size_of::<PR>());
    require(sizes == (32, 384), || {
        format!("a scalar and a proof have {sizes:?} bytes, not BLS12-381's (32, 384)")
    })?;
    let Some((client, srs)) = &srs.0 else {
        return Err(Error::new(Code::BAD_ARGUMENT, "the SRS is empty: make it with SRS::try_new"));
    };

    // SAFETY: an `S` has the 32 bytes of a scalar.
    let limbs = |scalar: &S| unsafe { std::mem::transmute_copy(scalar) };
    let partitions = provers.iter().enumerate().map(|(i, prover)| {
        // SAFETY: this API leaves it to the caller to pass pointers that fit their sizes.
        let witness = unsafe { prover.slices() }?;
        Ok((i, Partition { witness, r: limbs(&r_s[i]), s: limbs(&s_s[i]) }))
    });
    let proved = client.prove_as_ready(srs, count, partitions)?;
    for (i, proof) in proved.proofs.iter().enumerate() {
        // SAFETY: the slice has a place of 384 bytes for each proof. Nothing is read or dropped.
        unsafe { proofs.as_mut_ptr().add(i).cast::<[u8; 384]>().write(proof.affine) };
    }
    Ok(())
}
