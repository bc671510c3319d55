//! Filecoin's own PoRep circuit with production's 11 layers, on sectors of 2 KiB. With 18
//! challenges a partition has a domain of 2^27. Each command prints JSON.

use std::{
    error::Error,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use bellperson::groth16::{create_proof_batch, SuprasealParameters};
use blstrs::{Bls12, Scalar};
use sealant::{
    setup::{Outline, Scalars},
    synthesis::{limbs, Packed},
    witness::Witness,
    Client, Partition,
};
use sealant_filecoin::sample::production_circuit;

const USAGE: &str = "\
Usage: production-bench COMMAND CHALLENGES PARTITIONS PATH

  scalars     Write the set-up's scalars to PATH, for `sealant gen --scalars`
  seal        Only seal the sectors
  bellperson  Time bellperson's synthesis. PATH is any parameter file that the agent accepts
  prove       Synthesise all partitions at once, wait until PATH exists and is loaded, then prove";

fn print_result(fields: &str) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    println!(r#"{{"version": 1, "peak_kib": {}, {fields}}}"#, peak.unwrap_or("null"));
}

/// bellperson has no call that only synthesises, so the program ends when it logs that it has.
struct EndAfterSynthesis(Instant);

impl log::Log for EndAfterSynthesis {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        if record.args().to_string().starts_with("synthesis time") {
            print_result(&format!(r#""synthesis_s": {:.2}"#, self.0.elapsed().as_secs_f64()));
            std::process::exit(0);
        }
    }

    fn flush(&self) {}
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [command, challenges, partitions, path] = &arguments[..] else { return Err(USAGE.into()) };
    let (challenges, partitions, path) =
        (challenges.parse()?, partitions.parse()?, Path::new(path));
    // Each partition is of a sector of its own, so that no two witnesses are alike.
    let circuits = (1..=partitions).map(|number| production_circuit(challenges, number));
    let mut circuits = circuits.collect::<Result<Vec<_>, _>>()?;
    let blinding = |i: usize| (0..8).fold(Scalar::from(i as u64 + 3), |value, _| value * value);

    let start = Instant::now();
    match command.as_str() {
        "scalars" => {
            let rows = challenges * Outline::of(production_circuit(1, 1)?)?.rows;
            let circuit = circuits.pop().ok_or(USAGE)?;
            Scalars::of(circuit, rows.next_power_of_two().ilog2())?.write(path)?;
        }
        "seal" => {}
        "bellperson" => {
            let params = SuprasealParameters::<Bls12>::new(path.into())?;
            let r: Vec<_> = (0..circuits.len()).map(blinding).collect();
            let logger = Box::leak(Box::new(EndAfterSynthesis(Instant::now())));
            log::set_logger(logger).map_err(|error| error.to_string())?;
            log::set_max_level(log::LevelFilter::Info);
            create_proof_batch(circuits, &params, r.clone(), r)?;
            return Err("bellperson logged no synthesis time".into());
        }
        "prove" => {
            let witnesses = thread::scope(|scope| {
                let start = |circuit| scope.spawn(|| Packed::synthesize(circuit));
                let threads: Vec<_> = circuits.into_iter().map(start).collect();
                threads
                    .into_iter()
                    .map(|thread| thread.join().unwrap())
                    .collect::<Result<Vec<_>, _>>()
            })?;
            let (synthesis, rows) =
                (start.elapsed().as_secs_f64(), witnesses.first().ok_or(USAGE)?.shape()?.rows);
            print_result(&format!(r#""synthesis_s": {synthesis:.2}, "rows": {rows}"#));

            while !path.exists() {
                thread::sleep(Duration::from_millis(50));
            }
            let client = Client::from_env()?;
            let srs = client.load(path)?;
            client.wait_until_loaded(&srs)?;
            let partitions = witnesses.into_iter().enumerate().map(|(i, witness)| Partition {
                witness,
                r: limbs(blinding(2 * i)),
                s: limbs(blinding(2 * i + 1)),
            });
            let proving = client.prove(&srs, partitions)?.timings.wall().as_secs_f64();
            print_result(&format!(
                r#""proving_s": {proving:.2}, "total_s": {:.2}"#,
                synthesis + proving
            ));
        }
        _ => return Err(USAGE.into()),
    }
    Ok(())
}
