//! prove PARAMS WITNESS
use sealant::{witness::Vectors, Client, Partition};

fn main() -> sealant::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    assert!(supraseal_c2::SRS::try_new(arguments[1].clone().into(), true).is_ok());

    let client = Client::from_env()?;
    let srs = client.load(&arguments[1])?;
    let witness = Vectors::read(&arguments[2])?;
    let partition = Partition { witness: witness.slices(), r: [1; 4], s: [2; 4] };
    for byte in client.prove(&srs, [partition])?.proofs[0].compressed {
        print!("{byte:02x}");
    }
    Ok(())
}
