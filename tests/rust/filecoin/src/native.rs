//! With the same r and s, a vanilla job's proofs are bellperson's, byte for byte. The agent makes
//! its witnesses itself, and bellperson proves Filecoin's published circuits on the CPU.

use std::{fs, path::PathBuf};

use anyhow::Result;
use bellpepper_core::Circuit;
// In this program, `cuda-supraseal` has compiled the CPU prover out of 0.27.
use bellperson26::groth16::{create_proof, Parameters};
use blstrs::{Bls12, Scalar as Fr};
use sealant_filecoin::{blank, files, Circuits, Consumer, ProofType, Sector};
use support::{agent::path_from_env, hex};

use crate::{command_line::succeed, start};

const R: u64 = 3;
const S: u64 = 5;

/// Gives the proof of each partition, in hex.
struct Bellperson {
    params: PathBuf,
}

impl Consumer for Bellperson {
    type Output = Vec<String>;

    fn consume<C, F>(self, circuits: Circuits<F>) -> Result<Self::Output>
    where
        C: Circuit<Fr> + Send,
        F: Fn(usize) -> Result<C>,
    {
        let params = Parameters::<Bls12>::read(&fs::read(self.params)?[..], false)?;
        let prove = |partition| {
            let (circuit, mut bytes) = ((circuits.circuit)(partition)?, Vec::new());
            create_proof(circuit, &params, R.into(), S.into())?.write(&mut bytes)?;
            Ok(hex(&bytes))
        };
        (0..circuits.count).map(prove).collect()
    }
}

fn compare(proof_type: ProofType, vanilla_flags: &str, partitions: usize) {
    let agent = start(proof_type);
    let (folder, params_folder) =
        (agent.folder.path(), path_from_env("FIL_PROOFS_PARAMETER_CACHE"));
    succeed(&agent, &format!("gen-vanilla --type {proof_type} {vanilla_flags} --out vanilla.json"));

    let line = format!("filecoin prove --type {proof_type} -r {R} -s {S} --out proof");
    let input = if proof_type == ProofType::Porep { "--c1" } else { "--vanilla" };
    let mut command = agent.command("sealant");
    command.current_dir(folder).args(line.split(' ')).args([input, "vanilla.json"]);
    let output = command.arg("--params-dir").arg(&params_folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let native: Vec<_> = fs::read(folder.join("proof")).unwrap().chunks(192).map(hex).collect();
    assert_eq!(native.len(), partitions);

    let params = params_folder.join(blank(proof_type, Sector::SMALLEST).unwrap().params_name());
    let expected =
        files::read_into(&folder.join("vanilla.json"), proof_type, Bellperson { params });
    assert_eq!(native, expected.unwrap());
}

#[test]
fn porep() {
    compare(ProofType::Porep, "--sector-size 2KiB", 1);
}

#[test]
fn snap() {
    compare(ProofType::Snap, "--sector-size 2KiB", 1);
}

#[test]
fn post_winning() {
    compare(ProofType::Winning, "--sector-size 2KiB", 1);
}

#[test]
fn post_window_with_a_short_last_partition() {
    compare(ProofType::Window, "--sector-size 2KiB --sectors 3", 2);
}
