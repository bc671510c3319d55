//! Times the supraseal-c2 API as bellperson calls it. The two builds differ in the crate behind
//! `c2`, and in how they learn that the parameters are loaded, which the API does not tell.

#[cfg(feature = "published")]
mod idle;
mod options;

use std::{
    error::Error,
    fs,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use blst::{blst_p1_affine, blst_p2_affine};
#[cfg(not(feature = "published"))]
use drop_in as c2;
use options::Options;
#[cfg(feature = "published")]
use published as c2;
use sealant::witness::{Scalar, Vectors};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[repr(C)]
#[derive(Clone, Default, PartialEq)]
struct Proof {
    a: blst_p1_affine,
    b: blst_p2_affine,
    c: blst_p1_affine,
}

/// A witness with the totals that bellperson keeps during synthesis.
struct Circuit {
    vectors: Vectors,
    popcounts: [usize; 3],
}

impl Circuit {
    fn read(path: &Path) -> Result<Self> {
        let vectors = Vectors::read(path)?;
        let witness = vectors.slices();
        let popcounts = [witness.a_aux_density, witness.b_input_density, witness.b_aux_density]
            .map(|words| words.iter().map(|word| word.count_ones() as usize).sum());
        Ok(Self { vectors, popcounts })
    }

    fn assignment(&self) -> c2::Assignment<Scalar> {
        let witness = self.vectors.slices();
        c2::Assignment {
            a_aux_density: witness.a_aux_density.as_ptr().cast(),
            a_aux_bit_len: witness.aux.len(),
            a_aux_popcount: self.popcounts[0],
            b_inp_density: witness.b_input_density.as_ptr().cast(),
            b_inp_bit_len: witness.inputs.len(),
            b_inp_popcount: self.popcounts[1],
            b_aux_density: witness.b_aux_density.as_ptr().cast(),
            b_aux_bit_len: witness.aux.len(),
            b_aux_popcount: self.popcounts[2],
            a: witness.a.as_ptr(),
            b: witness.b.as_ptr(),
            c: witness.c.as_ptr(),
            abc_size: witness.a.len(),
            inp_assignment_data: witness.inputs.as_ptr(),
            inp_assignment_size: witness.inputs.len(),
            aux_assignment_data: witness.aux.as_ptr(),
            aux_assignment_size: witness.aux.len(),
        }
    }

    /// One a line, without the leading one.
    fn inputs_as_text(&self) -> String {
        let line = |&limbs: &Scalar| {
            let mut value = blst::blst_scalar::default();
            // SAFETY: both point to values of the right types.
            unsafe { blst::blst_scalar_from_fr(&mut value, &blst::blst_fr { l: limbs }) };
            format!("0x{}\n", hex(value.b.iter().rev()))
        };
        self.vectors.slices().inputs.iter().skip(1).map(line).collect()
    }
}

fn hex<'a>(bytes: impl Iterator<Item = &'a u8>) -> String {
    bytes.map(|byte| format!("{byte:02x}")).collect()
}

impl Proof {
    fn to_hex(&self) -> String {
        let mut bytes = [0; 192];
        // SAFETY: a compressed point has 48 bytes in G1 and 96 in G2.
        unsafe {
            blst::blst_p1_affine_compress(bytes.as_mut_ptr(), &self.a);
            blst::blst_p2_affine_compress(bytes[48..].as_mut_ptr(), &self.b);
            blst::blst_p1_affine_compress(bytes[144..].as_mut_ptr(), &self.c);
        }
        hex(bytes.iter())
    }
}

/// A fixed number that looks random, so that every run and both builds choose alike.
fn scramble(seed: u64) -> u64 {
    (1..4).fold(seed + 1, |x, _| (x ^ x >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// Partition `i` takes witness `i` modulo their number, and an r and s of its own.
fn run(srs: &c2::SRS, circuits: &[Circuit], calls: &[usize]) -> Vec<Proof> {
    let blinding = |i: usize| [0, 1, 2, 3].map(|limb| scramble(4 * i as u64 + limb) >> 2);
    let mut proofs = Vec::new();
    for count in calls {
        let partitions = proofs.len()..proofs.len() + count;
        let provers: Vec<_> =
            partitions.clone().map(|i| circuits[i % circuits.len()].assignment()).collect();
        let (r, s): (Vec<_>, Vec<_>) =
            partitions.clone().map(|i| (blinding(2 * i), blinding(2 * i + 1))).unzip();
        proofs.resize(partitions.end, Proof::default());
        c2::generate_groth16_proofs(&provers, &r, &s, &mut proofs[partitions], srs);
    }
    proofs
}

#[cfg(not(feature = "published"))]
fn moment_loaded(params: &Path) -> Result<Instant> {
    sealant::Client::from_env()?.wait_until_loaded(&sealant::Srs::open(params)?)?;
    Ok(Instant::now())
}

#[cfg(feature = "published")]
fn moment_loaded(_params: &Path) -> Result<Instant> {
    Ok(idle::moment_idle())
}

/// Returns the fields of the JSON result.
fn measure(options: &Options, srs: &c2::SRS, circuits: &[Circuit]) -> Result<String> {
    let timed = |calls: &[usize]| {
        let start = Instant::now();
        (run(srs, circuits, calls), start.elapsed().as_secs_f64())
    };
    let warm_ups: Vec<_> = (0..options.warm_ups).map(|_| timed(&[1]).1).collect();
    let (runs, times): (Vec<_>, Vec<_>) = (0..options.runs as u64)
        .map(|i| {
            thread::sleep(Duration::from_millis(scramble(i) % (options.pause_ms + 1)));
            timed(&options.calls)
        })
        .unzip();
    if runs.iter().any(|proofs| *proofs != runs[0]) {
        return Err("two runs with the same r and s gave different proofs".into());
    }

    let proofs: Vec<_> = runs[0].iter().map(Proof::to_hex).collect();
    for (i, proof) in proofs.iter().enumerate() {
        fs::write(options.out.join(format!("proof-{i}.hex")), format!("{proof}\n"))?;
        let inputs = circuits[i % circuits.len()].inputs_as_text();
        fs::write(options.out.join(format!("inputs-{i}.txt")), inputs)?;
    }
    let mut sorted = times.clone();
    sorted.sort_by(f64::total_cmp);
    let median = (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0;
    let max = sorted[sorted.len() - 1];
    Ok(format!(
        r#""median_s": {median:.4}, "max_s": {max:.4}, "warm_ups_s": {warm_ups:.4?}, "runs_s": {times:.4?}, "proofs": {proofs:?}"#
    ))
}

fn bench(options: &Options) -> Result<()> {
    fs::create_dir_all(&options.out)?;
    let start = Instant::now();
    let srs = c2::SRS::try_new(options.params.clone(), true).map_err(String::from)?;
    let load = (moment_loaded(&options.params)? - start).as_secs_f64();
    eprintln!("parameters loaded in {load:.3} s");
    let prover = if cfg!(feature = "published") { "supraseal-c2" } else { "sealant" };
    let mut fields = format!(r#""version": 1, "prover": "{prover}", "load_s": {load:.3}"#);

    let start = Instant::now();
    let circuits = options.witnesses.iter().map(|path| Circuit::read(path));
    let circuits = circuits.collect::<Result<Vec<_>>>()?;
    if options.consume {
        options.witnesses.iter().try_for_each(fs::remove_file)?;
    }
    if !circuits.is_empty() {
        eprintln!("witnesses expanded in {:.3} s", start.elapsed().as_secs_f64());
        fields = format!("{fields}, {}", measure(options, &srs, &circuits)?);
    }
    // The file appears whole, because a script waits for it.
    fs::write(options.out.join("result.part"), format!("{{{fields}}}\n"))?;
    fs::rename(options.out.join("result.part"), options.out.join("result.json"))?;
    println!("{{{fields}}}");

    thread::scope(|scope| {
        for _ in 0..if circuits.is_empty() { 0 } else { options.then_clients } {
            scope.spawn(|| loop {
                run(&srs, &circuits, &options.calls);
            });
        }
    });
    // The system frees tens of gigabytes sooner than their destructors do.
    std::mem::forget((srs, circuits));
    Ok(())
}

fn main() {
    // A client that fails in its own thread must end the load that the others keep up.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(1);
    }));
    if let Err(error) = Options::parse().map_err(Into::into).and_then(|options| bench(&options)) {
        eprintln!("{error}");
        std::process::exit(2);
    }
}
