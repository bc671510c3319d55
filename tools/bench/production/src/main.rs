//! Filecoin's own circuits at production size, on sectors of 2 KiB. Each command prints JSON.

#[path = "../../c2/src/idle.rs"]
mod idle;
mod ours;
mod peer;

use std::{error::Error, fs, path::Path};

use bellperson::Circuit;
use blstrs::Scalar;
use sealant::setup::{Outline, Scalars};
use sealant_filecoin::sample::{production_circuit, window_circuit};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
Usage: production-bench rows CHALLENGES
       production-bench scalars CHALLENGES FILE
       production-bench synthesize sealant|bellperson porep CHALLENGES
       production-bench synthesize sealant|bellperson window SECTORS
       production-bench prove sealant|bellperson CHALLENGES PARTITIONS PARAMS

  rows        About how many rows the PoRep circuit has. With 18 challenges its domain is 2^27
  scalars     Write the set-up's scalars, for `sealant gen --scalars`
  synthesize  Time the synthesis of one partition. It needs no agent
  prove       Load the parameters, then time PoRep partitions from vanilla proofs to proofs";

/// Adds the peak memory of this process.
fn print_result(fields: &str) {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    println!(r#"{{"version": 1, "peak_kib": {}, {fields}}}"#, peak.unwrap_or("null"));
}

fn proofs_field(proofs: impl Iterator<Item = [u8; 192]>) -> String {
    let hex = |proof: [u8; 192]| proof.map(|byte| format!("{byte:02x}")).concat();
    proofs.map(|proof| format!(r#"{{"proof": "{}"}}"#, hex(proof))).collect::<Vec<_>>().join(", ")
}

/// The rows outside the challenges are a thousandth of one challenge's.
fn rows(challenges: usize) -> Result<usize> {
    Ok(challenges * Outline::of(production_circuit(1, 1)?)?.rows)
}

fn synthesize(prover: &str, circuit: impl Circuit<Scalar> + Send) -> Result<()> {
    match prover {
        "sealant" => ours::synthesize(circuit),
        "bellperson" => peer::synthesize(circuit),
        _ => Err(USAGE.into()),
    }
}

/// Each partition is of a sector of its own, so that no two witnesses are alike. Both provers get
/// the same r and s.
fn prove(prover: &str, challenges: usize, partitions: u64, params: &Path) -> Result<()> {
    let blinding = |i: u64| (0..8).fold(Scalar::from(i + 3), |value, _| value * value);
    let partition =
        |i| Ok((production_circuit(challenges, i + 1)?, blinding(2 * i), blinding(2 * i + 1)));
    let circuits = (0..partitions).map(partition).collect::<Result<_>>()?;
    match prover {
        "sealant" => ours::prove(circuits, params),
        "bellperson" => peer::prove(circuits, params),
        _ => Err(USAGE.into()),
    }
}

fn run(arguments: &[&str]) -> Result<()> {
    match *arguments {
        ["rows", challenges] => {
            print_result(&format!(r#""rows": {}"#, rows(challenges.parse()?)?));
            Ok(())
        }
        ["scalars", challenges, path] => {
            let challenges = challenges.parse()?;
            let log_domain = rows(challenges)?.next_power_of_two().ilog2();
            Ok(Scalars::of(production_circuit(challenges, 1)?, log_domain)?.write(path.as_ref())?)
        }
        ["synthesize", prover, "porep", challenges] => {
            synthesize(prover, production_circuit(challenges.parse()?, 1)?)
        }
        ["synthesize", prover, "window", sectors] => {
            synthesize(prover, window_circuit(sectors.parse()?)?)
        }
        ["prove", prover, challenges, partitions, params] => {
            prove(prover, challenges.parse()?, partitions.parse()?, params.as_ref())
        }
        _ => Err(USAGE.into()),
    }
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let Err(error) = run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        eprintln!("{error}");
        std::process::exit(2);
    }
}
