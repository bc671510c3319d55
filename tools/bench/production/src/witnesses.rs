//! The witnesses that bellperson hands to supraseal-c2, and their digests.

use std::{ffi::c_void, slice, sync::OnceLock, thread};

use blstrs::Scalar;
use serde_json::{Map, Value};
use supraseal_c2::Assignment;

type Limbs = [u64; 4];
type Observer = Box<dyn Fn(&[Witness]) + Send + Sync>;

static OBSERVER: OnceLock<Observer> = OnceLock::new();

/// Has `observer` called when synthesis has ended, and before the proving.
pub fn observe(observer: impl Fn(&[Witness]) + Send + Sync + 'static) {
    assert!(OBSERVER.set(Box::new(observer)).is_ok(), "there is an observer already");
}

type Pointer = *const c_void;

#[repr(C)]
struct Status {
    code: i32,
    message: Pointer,
}

extern "C" {
    fn __real_generate_groth16_proofs_c(
        witnesses: *const Witness,
        count: usize,
        r: Pointer,
        s: Pointer,
        proofs: Pointer,
        srs: Pointer,
    ) -> Status;
}

#[no_mangle]
unsafe extern "C" fn __wrap_generate_groth16_proofs_c(
    witnesses: *const Witness,
    count: usize,
    r: Pointer,
    s: Pointer,
    proofs: Pointer,
    srs: Pointer,
) -> Status {
    if let Some(observer) = OBSERVER.get() {
        observer(slice::from_raw_parts(witnesses, count));
    }
    __real_generate_groth16_proofs_c(witnesses, count, r, s, proofs, srs)
}

#[repr(transparent)]
pub struct Witness(Assignment<Limbs>);

impl Witness {
    /// By vector, as `prover/filecoin/testing/digest.h` defines them.
    pub fn digests(&self) -> Map<String, Value> {
        let raw = &self.0;
        // SAFETY: bellperson keeps these vectors until its call returns, and `self` lasts no longer.
        let (values, densities) = unsafe {
            let values = [
                ("inputs", raw.inp_assignment_data, raw.inp_assignment_size),
                ("aux", raw.aux_assignment_data, raw.aux_assignment_size),
                ("a", raw.a, raw.abc_size),
                ("b", raw.b, raw.abc_size),
                ("c", raw.c, raw.abc_size),
            ];
            let densities = [
                ("a_aux_density", raw.a_aux_density, raw.a_aux_bit_len),
                ("b_input_density", raw.b_inp_density, raw.b_inp_bit_len),
                ("b_aux_density", raw.b_aux_density, raw.b_aux_bit_len),
            ];
            (
                values.map(|(name, start, count)| (name, slice::from_raw_parts(start, count))),
                densities.map(|(name, start, bits)| {
                    (name, slice::from_raw_parts(start.cast::<u8>(), bits.div_ceil(8)), bits)
                }),
            )
        };
        thread::scope(|scope| {
            let of_values = values
                .map(|(name, values)| (name, scope.spawn(|| digest_of_values(values))))
                .map(|(name, thread)| (name, thread.join().expect("hashing does not panic")));
            let of_densities =
                densities.map(|(name, bytes, bits)| (name, digest_of_bits(bytes, bits)));
            let all = of_values.into_iter().chain(of_densities);
            all.map(|(name, digest)| (name.into(), digest.into())).collect()
        })
    }
}

fn new_hash() -> blake2b_simd::State {
    blake2b_simd::Params::new().hash_length(16).to_state()
}

fn digest_of_values(values: &[Limbs]) -> String {
    const FULL_WIDTH: u8 = 8;
    let limbs = |value: Scalar| blst::blst_fr::from(value).l;
    let small: Vec<_> = (0..8u8)
        .map(|k| (k, Scalar::from(u64::from(k))))
        .flat_map(|(k, value)| [(limbs(value), k), (limbs(-value), (16 - k) % 16)])
        .collect();
    let (mut hash, mut bytes) = (new_hash(), Vec::new());
    for chunk in values.chunks(1 << 12) {
        bytes.clear();
        for value in chunk {
            let found = small.iter().find(|(limbs, _)| limbs[0] == value[0] && limbs == value);
            bytes.push(found.map_or(FULL_WIDTH, |&(_, code)| code));
            if found.is_none() {
                value.iter().for_each(|limb| bytes.extend(limb.to_le_bytes()));
            }
        }
        hash.update(&bytes);
    }
    hash.finalize().to_hex().to_string()
}

fn digest_of_bits(bytes: &[u8], bits: usize) -> String {
    let mut hash = new_hash();
    hash.update(&bytes[..bits / 8]);
    if let Some(last) = bytes.get(bits / 8) {
        hash.update(&[last & ((1 << (bits % 8)) - 1)]);
    }
    hash.finalize().to_hex().to_string()
}
