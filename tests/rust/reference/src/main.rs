//! Fills a folder with bellperson's own parameters, and the proofs of its CPU provers.

use std::{fs, path::Path};

use bellperson27::{groth16::generate_random_parameters, Circuit};
use blstrs::{Bls12, Scalar as Fr};
use rand::{rngs::StdRng, SeedableRng};
use support::circuits::{blinding, Sha256, Squares, PARTITIONS};

/// Writes NAME.params, and for each version NAME.VERSION with a proof a line.
fn write<C: Circuit<Fr> + Send>(folder: &Path, name: &str, circuit: fn(u64) -> C) {
    let mut bytes = Vec::new();
    let params =
        generate_random_parameters::<Bls12, _, _>(circuit(0), &mut StdRng::seed_from_u64(1));
    params.unwrap().write(&mut bytes).unwrap();
    fs::write(folder.join(format!("{name}.params")), &bytes).unwrap();

    macro_rules! prove {
        ($bellperson:ident) => {{
            use $bellperson::groth16::{create_proof_batch, Parameters};
            let params = Parameters::<Bls12>::read(&bytes[..], false).unwrap();
            let (r, s) = (0..PARTITIONS).map(blinding).unzip();
            let proofs = create_proof_batch((0..PARTITIONS).map(circuit).collect(), &params, r, s);
            let lines = proofs.unwrap().into_iter().map(|proof| {
                let mut bytes = Vec::new();
                proof.write(&mut bytes).unwrap();
                support::hex(&bytes) + "\n"
            });
            let path = folder.join(format!("{name}.{}", stringify!($bellperson)));
            fs::write(path, lines.collect::<String>()).unwrap();
        }};
    }
    prove!(bellperson26);
    prove!(bellperson27);
}

fn main() {
    let folder = std::env::args_os().nth(1).expect("usage: reference FOLDER");
    write(folder.as_ref(), "sha256", Sha256::new);
    write(folder.as_ref(), "squares", Squares::new);
}
