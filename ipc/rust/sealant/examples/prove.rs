//! Proves witness files as one job, and prints each proof in hex.
//!
//!     cargo run --release --example prove -- PARAMS WITNESS...

use std::{error::Error, fs::File, io::Read, process::ExitCode};

use sealant::{
    witness::{Scalar, Vectors},
    Client, Partition,
};

/// Draws until the top limb is below that of the field's modulus.
fn random_scalar() -> std::io::Result<Scalar> {
    let mut source = File::open("/dev/urandom")?;
    loop {
        let mut scalar = [0; 4];
        for limb in &mut scalar {
            let mut bytes = [0; 8];
            source.read_exact(&mut bytes)?;
            *limb = u64::from_le_bytes(bytes);
        }
        if scalar[3] < 0x73ed_a753_299d_7d48 {
            return Ok(scalar);
        }
    }
}

fn prove() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1);
    let params = paths.next().ok_or("usage: prove PARAMS WITNESS...")?;
    let client = Client::from_env()?;
    // The agent loads the parameters while the witnesses are read.
    let srs = client.load(params)?;
    let witnesses = paths.map(Vectors::read).collect::<Result<Vec<_>, _>>()?;

    let mut partitions = Vec::new();
    for witness in &witnesses {
        partitions.push(Partition {
            witness: witness.slices(),
            r: random_scalar()?,
            s: random_scalar()?,
        });
    }
    let proved = client.prove(&srs, partitions)?;
    for proof in &proved.proofs {
        println!("{}", proof.compressed.map(|byte| format!("{byte:02x}")).concat());
    }
    eprint!("{}", proved.timings);
    Ok(())
}

fn main() -> ExitCode {
    prove()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
