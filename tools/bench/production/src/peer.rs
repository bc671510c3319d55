//! bellperson's synthesis, and the published supraseal-c2.

use std::{
    mem::{self, ManuallyDrop},
    path::Path,
    sync::OnceLock,
    time::{Duration, Instant},
};

use bellperson::{
    groth16::{create_proof_batch, SuprasealParameters},
    Circuit,
};
use blstrs::{Bls12, Scalar};

use crate::{idle::moment_idle, print_result, proofs_field, Result};

const NOT_LOGGED: &str = "bellperson logged no synthesis time";

/// bellperson tells only its log when synthesis has ended.
struct Watch {
    start: Instant,
    synthesis: OnceLock<Duration>,
    then: fn(Duration),
}

impl Watch {
    fn start(then: fn(Duration)) -> Result<&'static Self> {
        let watch =
            Box::leak(Box::new(Self { start: Instant::now(), synthesis: OnceLock::new(), then }));
        log::set_logger(watch).map_err(|error| error.to_string())?;
        log::set_max_level(log::LevelFilter::Info);
        Ok(watch)
    }

    fn synthesis_seconds(&self) -> Result<f64> {
        Ok(self.synthesis.get().ok_or(NOT_LOGGED)?.as_secs_f64())
    }
}

impl log::Log for Watch {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        if record.args().to_string().starts_with("synthesis time") {
            (self.then)(*self.synthesis.get_or_init(|| self.start.elapsed()));
        }
    }

    fn flush(&self) {}
}

/// bellperson has no call that only synthesises, so the program ends when it has.
pub fn synthesize(circuit: impl Circuit<Scalar> + Send) -> Result<()> {
    // SAFETY: these parameters are one pointer, which is null in a default SRS too.
    let none = ManuallyDrop::new(unsafe { mem::zeroed::<SuprasealParameters<Bls12>>() });
    Watch::start(|time| {
        print_result(&format!(r#""synthesis_s": {:.2}"#, time.as_secs_f64()));
        std::process::exit(0);
    })?;
    create_proof_batch(vec![circuit], &none, vec![1.into()], vec![1.into()])?;
    Err(NOT_LOGGED.into())
}

pub fn prove<C>(circuits: Vec<(C, Scalar, Scalar)>, params: &Path) -> Result<()>
where
    C: Circuit<Scalar> + Send,
{
    let start = Instant::now();
    let params = SuprasealParameters::<Bls12>::new(params.into())?;
    let load = (moment_idle() - start).as_secs_f64();

    let (circuits, (r, s)) = circuits.into_iter().map(|(circuit, r, s)| (circuit, (r, s))).unzip();
    let watch = Watch::start(drop)?;
    let proofs = create_proof_batch::<Bls12, C>(circuits, &params, r, s)?;
    let (total, synthesis) = (watch.start.elapsed().as_secs_f64(), watch.synthesis_seconds()?);

    let mut bytes = vec![[0; 192]; proofs.len()];
    proofs.iter().zip(&mut bytes).try_for_each(|(proof, bytes)| proof.write(&mut bytes[..]))?;
    let proofs = proofs_field(bytes.into_iter());
    print_result(&format!(
        r#""load_s": {load:.2}, "synthesis_s": {synthesis:.2}, "total_s": {total:.2}, "proofs": [{proofs}]"#
    ));
    // The system frees tens of gigabytes sooner than their destructor does.
    mem::forget(params);
    Ok(())
}
