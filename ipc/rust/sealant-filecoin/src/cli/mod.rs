//! The command line of `sealant-filecoin`.

mod prove;
mod report;
mod verify;

use std::{
    fs,
    num::NonZeroU64,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::{Parser, Subcommand, ValueEnum};
use report::Report;
use sealant::{synthesis::Packed, Code};
use storage_proofs_core::api_version::ApiFeature;

use crate::{
    blank,
    files::{self, Vanilla},
    sample::{self, Sealed, PROVER_ID, RANDOMNESS},
    ProofType, SealProof, Sector,
};

/// Proves Filecoin's own circuits through a Sealant agent.
#[derive(Parser)]
#[command(name = "sealant-filecoin", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The agent's folder
    #[arg(long, global = true, value_name = "DIR")]
    runtime_dir: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Args)]
struct Circuit {
    /// The proof type
    #[arg(long = "type", value_name = "TYPE", ignore_case = true)]
    proof_type: ProofType,
    /// 2KiB, 8MiB, 512MiB, 32GiB or 64GiB
    #[arg(long, value_name = "SIZE", default_value = "2KiB")]
    sector_size: Sector,
}

#[derive(Clone, Copy, ValueEnum)]
enum Variant {
    Interactive,
    Synthetic,
    NonInteractive,
}

#[derive(Subcommand)]
enum Command {
    /// Prove a commit-phase-1 file or a file of vanilla proofs
    Prove(prove::Options),
    /// Judge a proof with Filecoin's own verifier
    Verify(verify::Options),
    /// Seal small test sectors and write their vanilla proofs
    GenVanilla {
        #[command(flatten)]
        circuit: Circuit,
        /// The file to write
        #[arg(long, short, value_name = "FILE")]
        out: PathBuf,
        /// The kind of PoRep
        #[arg(long, default_value = "interactive", ignore_case = true)]
        variant: Variant,
        /// The sectors of a WindowPoSt; two fill a partition
        #[arg(long, value_name = "N", default_value = "2")]
        sectors: NonZeroU64,
    },
    /// Write insecure test parameters, under the names of the real ones
    GenParams {
        #[command(flatten)]
        circuit: Circuit,
        /// A folder for test parameters only
        #[arg(long, short, value_name = "DIR")]
        out: PathBuf,
    },
    /// Count a circuit's rows, variables and densities
    Outline(Circuit),
    /// Synthesise a PoRep partition with production's 11 layers on a 2 KiB sector, and count its values
    SynthProduction {
        /// Production has 18
        #[arg(long, value_name = "N", default_value_t = 18)]
        challenges: usize,
    },
}

fn gen_vanilla(circuit: &Circuit, variant: Variant, sectors: u64, out: &Path) -> Result<()> {
    let Circuit { proof_type, sector_size: sector } = *circuit;
    let feature = match variant {
        Variant::Interactive => None,
        Variant::Synthetic => Some(ApiFeature::SyntheticPoRep),
        Variant::NonInteractive => Some(ApiFeature::NonInteractivePoRep),
    };
    let seal_proof = SealProof::new(sector, feature);
    let count = if proof_type == ProofType::Window { sectors } else { 1 };
    let sealed =
        (1..=count).map(|number| Sealed::new(seal_proof, number)).collect::<Result<Vec<_>>>()?;
    let json = match proof_type {
        ProofType::Porep => files::lotus_wrapper(
            &files::c1_json(seal_proof, &sealed[0].commit_phase1()?)?,
            sector,
            1,
        ),
        ProofType::Snap => {
            let (proofs, commitments) = sealed[0].update()?;
            serde_json::to_value(Vanilla::new(proof_type, sector, &proofs, &commitments)?)?
        }
        ProofType::Window | ProofType::Winning => {
            let proofs = sample::post_vanilla(&sector.post_config(proof_type), &sealed)?;
            serde_json::to_value(Vanilla::new(
                proof_type,
                sector,
                &proofs,
                &[RANDOMNESS, PROVER_ID],
            )?)?
        }
    };
    fs::write(out, format!("{json:#}\n")).with_context(|| format!("cannot write {}", out.display()))
}

fn run(arguments: Arguments) -> Result<Report> {
    let mut report = Report::default();
    match arguments.command {
        Command::Prove(options) => options.run(arguments.runtime_dir, &mut report)?,
        Command::Verify(options) => options.run(&mut report)?,
        Command::GenVanilla { circuit, out, variant, sectors } => {
            gen_vanilla(&circuit, variant, sectors.get(), &out)?;
            report.add("written", out.to_string_lossy());
        }
        Command::GenParams { circuit, out } => {
            let path = blank(circuit.proof_type, circuit.sector_size)?.write_test_params(&out)?;
            report.add("params", path.to_string_lossy());
        }
        Command::Outline(circuit) => {
            let blank = blank(circuit.proof_type, circuit.sector_size)?;
            report.add("params", blank.params_name());
            report.add_outline(blank.outline()?);
        }
        Command::SynthProduction { challenges } => {
            let circuit = sample::production_circuit(challenges, 1)?;
            let start = std::time::Instant::now();
            let witness = Packed::synthesize(circuit)?;
            report.add_time("synthesis", start.elapsed());
            report.add_peak_memory();
            report.add_census(&witness)?;
        }
    }
    Ok(report)
}

/// Exits with 0 on success, 1 if the agent is missing or gives no proof, and 2 for an unusable
/// call or input.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // Filecoin's verifiers panic on some damaged files, which is reported below as one error.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::work::is_checking() {
            report_panic(panic);
        }
    }));
    let as_json = arguments.json;
    let error = match run(arguments) {
        Ok(report) => {
            report.print(as_json);
            return ExitCode::SUCCESS;
        }
        Err(error) => error,
    };
    // Making an error escapes the control characters that a file's name or text may hold.
    let error = error
        .downcast()
        .unwrap_or_else(|other| sealant::Error::new(Code::MALFORMED_INPUT, format!("{other:#}")));
    eprintln!("{error}");
    let unusable = [Code::MALFORMED_INPUT, Code::BAD_ARGUMENT, Code::NOT_FOUND];
    ExitCode::from(if unusable.contains(&error.code()) { 2 } else { 1 })
}
