//! The drop-in called directly, on the files of `sealant gen`, with arguments that do not fit.

use std::{env, fs, panic::catch_unwind};

use sealant::witness::{Scalar, Vectors};
use support::agent::{eventually, Agent};
use supraseal_c2::{generate_groth16_proofs, Assignment, SRS};

use crate::{assert_panics, client::generate, with_env};

fn assignment(vectors: &Vectors) -> Assignment<Scalar> {
    let witness = vectors.slices();
    let ones = |words: &[u64]| words.iter().map(|word| word.count_ones() as usize).sum();
    let (inputs, aux) = (witness.inputs.len(), witness.aux.len());
    Assignment {
        a: witness.a.as_ptr(),
        b: witness.b.as_ptr(),
        c: witness.c.as_ptr(),
        abc_size: witness.a.len(),
        inp_assignment_data: witness.inputs.as_ptr(),
        inp_assignment_size: inputs,
        aux_assignment_data: witness.aux.as_ptr(),
        aux_assignment_size: aux,
        a_aux_density: witness.a_aux_density.as_ptr().cast(),
        b_inp_density: witness.b_input_density.as_ptr().cast(),
        b_aux_density: witness.b_aux_density.as_ptr().cast(),
        a_aux_bit_len: aux,
        b_inp_bit_len: inputs,
        b_aux_bit_len: aux,
        a_aux_popcount: ones(witness.a_aux_density),
        b_inp_popcount: ones(witness.b_input_density),
        b_aux_popcount: ones(witness.b_aux_density),
    }
}

fn prove(assignment: Assignment<Scalar>, r: Scalar, srs: &SRS) -> [u64; 48] {
    let mut proofs = [[0; 48]];
    generate_groth16_proofs(&[assignment], &[r], &[[0; 4]], &mut proofs, srs);
    proofs[0]
}

#[test]
fn each_bad_argument_panics_with_its_code() {
    let agent = Agent::start(&[]);
    let (params, vectors) = generate(&agent, "porep", 10);
    let srs = with_env(&agent, &[], || SRS::try_new(params, true)).unwrap();
    let (good, zero) = (|| assignment(&vectors), [0; 4]);
    let first = prove(good(), zero, &srs);

    let mut aux = vectors.slices().aux.to_vec();
    aux[5] = [u64::MAX; 4];
    for (code, bad) in [
        ("value_not_in_field", Assignment { aux_assignment_data: aux.as_ptr(), ..good() }),
        ("witness_unsatisfied", Assignment { c: good().a, ..good() }),
        ("srs_mismatch", Assignment { abc_size: 100, ..good() }),
        ("srs_mismatch", Assignment { b_aux_popcount: 0, ..good() }),
        ("srs_mismatch", Assignment { a_aux_bit_len: 1, ..good() }),
        ("bad_argument", Assignment { b: std::ptr::null(), ..good() }),
        ("limit_exceeded", Assignment { abc_size: usize::MAX, ..good() }),
    ] {
        assert_panics(&[code], || prove(bad, zero, &srs));
    }
    assert_panics(&["value_not_in_field"], || prove(good(), [u64::MAX; 4], &srs));
    assert_panics(&["bad_argument", "SRS::try_new"], || prove(good(), zero, &SRS::default()));
    assert_panics(&["1 circuits came with 0 values of r"], || {
        generate_groth16_proofs(&[good()], &[], &[zero], &mut [first], &srs);
    });
    assert_panics(&["(32, 192)"], || {
        generate_groth16_proofs(&[good()], &[zero], &[zero], &mut [[0_u8; 192]], &srs);
    });

    // filecoin-ffi reports no other kind of payload.
    let payload = catch_unwind(|| prove(good(), zero, &SRS::default())).unwrap_err();
    assert!(payload.downcast_ref::<&'static str>().unwrap().starts_with("sealant: bad_argument: "));

    generate_groth16_proofs::<Scalar, [u64; 48]>(&[], &[], &[], &mut [], &srs);
    srs.clone().evict();
    eventually("the SRS is dropped", || agent.status_field("srs_bytes") == 0);
    assert_eq!(prove(good(), zero, &srs), first);
}

#[test]
fn a_program_with_the_drop_in_carries_its_marker() {
    // Joined here, so that this test does not put it in the program itself.
    let marker = ["SEALANT-LINKED", "supraseal-c2", "0.1.2;"].map(std::hint::black_box).join(":");
    let program = fs::read(env::current_exe().unwrap()).unwrap();
    assert!(program.windows(marker.len()).any(|bytes| bytes == marker.as_bytes()));
}
