//! Filecoin's own circuits through bellperson and the published supraseal-c2. It prints JSON.

#[path = "../../c2/src/idle.rs"]
mod idle;
mod witnesses;

use std::{
    fs,
    mem::{self, ManuallyDrop},
    ops::Range,
    path::{Path, PathBuf},
    process,
    sync::OnceLock,
    time::{Duration, Instant},
};

use anyhow::{bail, ensure, Result};
use bellperson::{
    groth16::{create_proof_batch, Proof, SuprasealParameters},
    Circuit,
};
use blstrs::{Bls12, Scalar};
use sealant_filecoin::{files, Circuits, Consumer};
use serde_json::{json, Value};

const USAGE: &str = "\
Usage: production-bench digest TYPE FILE PARTITION
       production-bench prove TYPE FILE PARTITIONS PARAMS R S

  digest  Synthesise one partition, and print the digests of its witness. It needs no GPU
  prove   Load the parameters, then time the first partitions from vanilla proofs to proofs";

type Parameters = SuprasealParameters<Bls12>;

/// Proves some partitions with one r and s.
struct Prover<'a> {
    partitions: Range<usize>,
    parameters: &'a Parameters,
    blinding: [Scalar; 2],
}

impl Consumer for Prover<'_> {
    type Output = Vec<Proof<Bls12>>;

    fn consume<C, F>(self, all: Circuits<F>) -> Result<Self::Output>
    where
        C: Circuit<Scalar> + Send,
        F: Fn(usize) -> Result<C> + Sync + 'static,
    {
        ensure!(self.partitions.end <= all.count, "it has only {} partitions", all.count);
        let circuits: Vec<_> = self.partitions.map(all.circuit).collect::<Result<_>>()?;
        let [r, s] = self.blinding.map(|value| vec![value; circuits.len()]);
        Ok(create_proof_batch(circuits, self.parameters, r, s)?)
    }
}

struct Input {
    proof_type: String,
    path: PathBuf,
}

impl Input {
    fn prove(&self, prover: Prover) -> Result<Vec<Proof<Bls12>>> {
        let proof_type = serde_json::from_value(self.proof_type.as_str().into())?;
        files::read_into(&self.path, proof_type, prover)
    }
}

/// Adds the peak memory of this process.
fn print_result(mut result: Value) {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    result["peak_memory_mib"] = peak.and_then(|kib| Some(kib.parse::<u64>().ok()? >> 10)).into();
    println!("{result}");
}

/// bellperson has no call that only synthesises, so the program ends when it has.
fn digest(input: &Input, partition: usize) -> Result<()> {
    // SAFETY: these parameters are one pointer, which is null in a default SRS too.
    let none = ManuallyDrop::new(unsafe { mem::zeroed::<Parameters>() });
    let start = Instant::now();
    witnesses::observe(move |witnesses| {
        let seconds = start.elapsed().as_secs_f64();
        print_result(json!({ "synthesis_s": seconds, "digests": witnesses[0].digests() }));
        process::exit(0);
    });
    let partitions = partition..partition + 1;
    input.prove(Prover { partitions, parameters: &none, blinding: [1.into(); 2] })?;
    bail!("bellperson did not call supraseal-c2")
}

fn prove(input: &Input, partitions: usize, params: &Path, blinding: [Scalar; 2]) -> Result<()> {
    static SYNTHESIS: OnceLock<Duration> = OnceLock::new();
    let start = Instant::now();
    // The system frees tens of gigabytes sooner than their destructor does.
    let parameters = ManuallyDrop::new(Parameters::new(params.into())?);
    let load = idle::moment_idle() - start;

    let start = Instant::now();
    witnesses::observe(move |_| _ = SYNTHESIS.set(start.elapsed()));
    let proofs =
        input.prove(Prover { partitions: 0..partitions, parameters: &parameters, blinding })?;
    let total = start.elapsed();

    let mut bytes = Vec::new();
    proofs.iter().try_for_each(|proof| proof.write(&mut bytes))?;
    print_result(json!({
        "load_s": load.as_secs_f64(),
        "synthesis_s": SYNTHESIS.get().map(Duration::as_secs_f64),
        "total_s": total.as_secs_f64(),
        "proof": bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
    }));
    Ok(())
}

fn run(arguments: &[&str]) -> Result<()> {
    let [command, proof_type, path, number, more @ ..] = arguments else { bail!(USAGE) };
    let input = Input { proof_type: proof_type.to_string(), path: path.into() };
    match (*command, more) {
        ("digest", []) => digest(&input, number.parse()?),
        ("prove", [params, r, s]) => {
            let blinding = [r.parse::<u64>()?.into(), s.parse::<u64>()?.into()];
            prove(&input, number.parse()?, params.as_ref(), blinding)
        }
        _ => bail!(USAGE),
    }
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let Err(error) = run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        eprintln!("{error:#}");
        process::exit(2);
    }
}
