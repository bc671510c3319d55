//! Times bellperson's CPU prover and a running agent on one real circuit, in turn.
//!
//! Both times are a caller's, with the parameters loaded: synthesis counts on both sides, and so do
//! our packing and verification.

use std::{error::Error, fs::File, io::BufReader, path::Path, time::Instant};

use bellperson27::{
    gadgets::num::AllocatedNum,
    groth16::{create_proof, Parameters},
    Circuit, ConstraintSystem, SynthesisError,
};
use blstrs::{Bls12, Scalar as Fr};
use neptune::{circuit::poseidon_hash, poseidon::PoseidonConstants};
use sealant::{setup::write_insecure_params, synthesis::Packed, Client};
use support::circuits::{blinding, Sha256};

const USAGE: &str = "usage: bellperson-cpu sha256|poseidon LOG_DOMAIN RUNS FOLDER";

/// A chain of two-to-one Poseidon hashes, as in a Merkle path.
#[derive(Clone)]
struct Poseidon {
    hashes: usize,
}

impl Circuit<Fr> for Poseidon {
    fn synthesize<CS: ConstraintSystem<Fr>>(self, cs: &mut CS) -> Result<(), SynthesisError> {
        let constants: PoseidonConstants<Fr, typenum::U2> = PoseidonConstants::new();
        let sibling = AllocatedNum::alloc(&mut *cs, || Ok(blinding(0).0))?;
        let mut node = sibling.clone();
        for _ in 0..self.hashes {
            node = poseidon_hash(&mut *cs, vec![node, sibling.clone()], &constants)?;
        }
        node.inputize(cs)
    }
}

fn timed<T>(times: &mut Vec<f64>, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    times.push(start.elapsed().as_secs_f64());
    result
}

fn compare(
    circuit: impl Circuit<Fr> + Clone + Send,
    runs: usize,
    path: &Path,
) -> Result<(), Box<dyn Error>> {
    let rows = write_insecure_params(|| circuit.clone(), path)?.rows;
    let params = Parameters::<Bls12>::read(BufReader::new(File::open(path)?), false)?;
    let client = Client::from_env()?;
    let srs = client.load(path)?;
    client.wait_until_loaded(&srs)?;

    let (r, s) = blinding(0);
    let mut times: [Vec<f64>; 3] = Default::default();
    let mut proof = Vec::new();
    for _ in 0..runs {
        proof.clear();
        timed(&mut times[0], || create_proof(circuit.clone(), &params, r, s))?.write(&mut proof)?;
        let ours =
            timed(&mut times[1], || client.prove_circuits(&srs, vec![(circuit.clone(), r, s)]))?;
        if ours.proofs[0].compressed[..] != proof {
            return Err("the two provers gave different bytes".into());
        }
        timed(&mut times[2], || Packed::synthesize(circuit.clone()))?;
    }
    let [peer, ours, synthesis] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    let proof = support::hex(&proof);
    println!(
        r#"{{"version": 1, "rows": {rows}, "peer_s": {peer:.3}, "sealant_s": {ours:.3}, "synthesis_s": {synthesis:.3}, "proof": "{proof}"}}"#
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [name, log_domain, runs, folder] = &arguments[..] else { return Err(USAGE.into()) };
    let (rows, runs) =
        (1_usize << log_domain.parse::<u8>()?.min(27), runs.parse::<usize>()?.max(1));
    let path = Path::new(folder).join(format!("{name}.params"));
    // As many blocks or hashes as fill the domain. The padding of SHA-256 takes nine bytes.
    match name.as_str() {
        "sha256" => {
            let preimage =
                (0..(rows / 26_500).max(1) * 64 - 9).map(|i| (i * i % 251) as u8).collect();
            compare(Sha256 { preimage }, runs, &path)
        }
        "poseidon" => compare(Poseidon { hashes: (rows / 312).max(1) }, runs, &path),
        _ => Err(USAGE.into()),
    }
}
