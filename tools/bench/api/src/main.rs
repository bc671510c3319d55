//! Times `seal_commit_phase2` from the parsed output of commit phase 1 to the verified proof.
//!
//! It needs a running agent, and the PoRep's `.vk` file in `FIL_PROOFS_PARAMETER_CACHE`.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result};
use base64::{engine::general_purpose::STANDARD, Engine};
use clap::Parser;
use sealant_proofs_api::seal::{seal_commit_phase2, SealCommitPhase1Output};
use serde::Deserialize;

#[derive(Parser)]
struct Options {
    /// Commit phase 1 as JSON, bare or in Lotus's wrapper
    #[arg(long)]
    c1: PathBuf,
    #[arg(long, default_value_t = 1)]
    runs: usize,
    #[arg(long, default_value_t = 1000)]
    miner: u64,
    /// By default the wrapper's, else 1
    #[arg(long)]
    sector: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Wrapper {
    sector_num: Option<u64>,
    phase1_out: Option<String>,
}

fn read(path: &Path) -> Result<(SealCommitPhase1Output, Option<u64>)> {
    let mut json = fs::read(path)?;
    let wrapper: Wrapper = serde_json::from_slice(&json)?;
    if let Some(text) = wrapper.phase1_out {
        json = STANDARD.decode(text)?;
    }
    Ok((serde_json::from_slice(&json)?, wrapper.sector_num))
}

fn peak_memory_mib() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.context("the kernel reports no peak memory")?.trim().parse::<u64>()?.div_ceil(1024))
}

fn main() -> Result<()> {
    let options = Options::parse();
    let (phase1, wrapped_sector) =
        read(&options.c1).with_context(|| format!("cannot read {}", options.c1.display()))?;
    let sector = options.sector.or(wrapped_sector).unwrap_or(1);
    let mut prover_id = [0; 32];
    leb128::write::unsigned(&mut &mut prover_id[..], options.miner)?;
    let mut seconds = Vec::new();
    for phase1 in std::iter::repeat_n(phase1, options.runs) {
        let start = Instant::now();
        seal_commit_phase2(phase1, prover_id, sector.into())?;
        seconds.push(start.elapsed().as_secs_f64());
    }
    println!("{}", serde_json::json!({"seconds": seconds, "peak_memory_mib": peak_memory_mib()?}));
    Ok(())
}
