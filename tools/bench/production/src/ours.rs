//! Streaming synthesis, and a Sealant agent.

use std::{path::Path, time::Instant};

use bellperson::Circuit;
use blstrs::Scalar;
use sealant::{synthesis::Packed, witness::Witness, Client};

use crate::{print_result, proofs_field, Result};

/// Blocks of this many values add next to nothing to a witness's size.
const BLOCK_VALUES: usize = 1 << 15;

pub fn synthesize(circuit: impl Circuit<Scalar>) -> Result<()> {
    let start = Instant::now();
    let witness = Packed::synthesize(circuit)?;
    let seconds = start.elapsed().as_secs_f64();
    let (rows, segments) = (witness.shape()?.rows, witness.estimate_bytes(BLOCK_VALUES) >> 10);
    print_result(&format!(
        r#""synthesis_s": {seconds:.2}, "rows": {rows}, "segments_kib": {segments}"#
    ));
    Ok(())
}

pub fn prove<C>(circuits: Vec<(C, Scalar, Scalar)>, params: &Path) -> Result<()>
where
    C: Circuit<Scalar> + Send,
{
    let start = Instant::now();
    let client = Client::from_env()?;
    let srs = client.load(params)?;
    client.wait_until_loaded(&srs)?;
    let load = start.elapsed().as_secs_f64();

    let start = Instant::now();
    let proved = client.prove_circuits(&srs, circuits)?;
    let total = start.elapsed().as_secs_f64();
    let proofs = proofs_field(proved.proofs.iter().map(|proof| proof.compressed));
    print_result(&format!(r#""load_s": {load:.2}, "total_s": {total:.2}, "proofs": [{proofs}]"#));
    Ok(())
}
