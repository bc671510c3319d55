//! Makes one proof as filecoin-ffi does, in a process of its own as Curio does.
//!
//!     proofs-api-call TYPE VANILLA_FILE PROOF_FILE
//!
//! For the benchmark, it prints the call's time and this process's peak memory as JSON.

use std::{env, fs, process::ExitCode, time::Instant};

use anyhow::{bail, Context, Result};
use base64::{engine::general_purpose::STANDARD as BASE64, Engine};
use sealant_proofs_api::{post, seal, update, PartitionProofBytes};
use serde_json::{from_value, json, Value};

/// A call of the API, whose arguments are parsed already.
type Call = Box<dyn FnOnce() -> Result<Vec<u8>>>;

fn decode(text: &Value) -> Result<Vec<u8>> {
    Ok(BASE64.decode(text.as_str().context("base64 is missing")?)?)
}

fn read_call(kind: &str, file: Value) -> Result<Call> {
    if kind == "porep" {
        let mut miner_1000 = [0; 32];
        miner_1000[..2].copy_from_slice(&[0xe8, 0x07]);
        let phase1 = serde_json::from_slice(&decode(&file["Phase1Out"])?)?;
        return Ok(Box::new(move || {
            Ok(seal::seal_commit_phase2(phase1, miner_1000, 1.into())?.proof)
        }));
    }
    let public = |name| -> Result<[u8; 32]> {
        Ok(hex::FromHex::from_hex(file["public"][name].as_str().context(name)?)?)
    };
    let size = file["sector_size"].as_str().context("sector_size")?;
    let vanilla = file["vanilla_proofs"].as_array().context("vanilla_proofs")?;
    let vanilla: Vec<_> = vanilla.iter().map(decode).collect::<Result<_>>()?;
    if kind == "snap" {
        let snap = from_value(format!("StackedDrg{size}V1").into())?;
        let partitions = vanilla.into_iter().map(PartitionProofBytes).collect();
        let (old, new) = (public("comm_r_old")?, public("comm_r_new")?);
        let data = public("comm_d_new")?;
        let prove = update::generate_empty_sector_update_proof_with_vanilla;
        return Ok(Box::new(move || Ok(prove(snap, partitions, old, new, data)?.0)));
    }
    let (randomness, prover_id) = (public("randomness")?, public("prover_id")?);
    let (name, prove): (_, fn(_, &_, _, &_) -> _) = if kind == "window" {
        (format!("StackedDrgWindow{size}V1_2"), post::generate_window_post_with_vanilla)
    } else {
        (format!("StackedDrgWinning{size}V1"), post::generate_winning_post_with_vanilla)
    };
    let registered = from_value(name.into())?;
    Ok(Box::new(move || Ok(prove(registered, &randomness, prover_id, &vanilla)?.remove(0).1)))
}

fn peak_memory_mib() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.context("the kernel reports no peak memory")?.trim().parse::<u64>()?.div_ceil(1024))
}

fn run() -> Result<()> {
    let [_, kind, vanilla, out] = &env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: proofs-api-call TYPE VANILLA_FILE PROOF_FILE");
    };
    let call = read_call(kind, serde_json::from_slice(&fs::read(vanilla)?)?)?;
    let start = Instant::now();
    let proof = call()?;
    let seconds = start.elapsed().as_secs_f64();
    fs::write(out, proof)?;
    println!("{}", json!({"total_s": seconds, "peak_memory_mib": peak_memory_mib()?}));
    Ok(())
}

fn main() -> ExitCode {
    fil_logger::init();
    run()
        .inspect_err(|error| eprintln!("failed: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
