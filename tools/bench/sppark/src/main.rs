//! Times the published sppark's NTT and G1 MSM, checks their results with blst, and prints JSON.

use std::{error::Error, iter};

use blst::{blst_fr, blst_p1, blst_p1_affine};
use blstrs::{G1Affine, G1Projective, Scalar};
use group::{Curve, Group};
// For its list of GPUs, which the kernels' host code calls.
use sppark as _;

const RUNS: usize = 5;
/// The bases are the generator's first multiples, over and over.
const LOG_TILE: u32 = 18;

extern "C" {
    fn time_sppark(
        log_count: u32,
        scalars: *const blst_fr,
        tile: *const blst_p1_affine,
        tile_count: usize,
        runs: usize,
        sum: *mut blst_p1,
        msm_ms: *mut f64,
        transformed: *mut blst_fr,
        ntt_ms: *mut f64,
    ) -> bool;
}

/// Seeded Montgomery forms below 2^254, so that the values are spread over the whole field.
fn random_scalars(count: usize) -> Vec<blst_fr> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut next = || blst_fr { l: [0, 0, 0, 2].map(|shift| random.u64(..) >> shift) };
    iter::repeat_with(&mut next).take(count).collect()
}

fn median(mut times: [f64; RUNS]) -> f64 {
    times.sort_by(f64::total_cmp);
    times[RUNS / 2]
}

fn main() -> Result<(), Box<dyn Error>> {
    let log_count = std::env::args().nth(1).and_then(|text| text.parse().ok());
    let log_count: u32 =
        log_count.filter(|log| (10..=28).contains(log)).ok_or("Usage: sppark-bench 10..28")?;
    let (scalars, generator) = (random_scalars(1 << log_count), G1Projective::generator());
    let multiples = iter::successors(Some(generator), |point| Some(point + generator));
    let tile: Vec<G1Affine> =
        multiples.take(1 << log_count.min(LOG_TILE)).map(|point| point.to_affine()).collect();

    let (mut sum, mut transformed) = (G1Projective::identity(), [blst_fr::default(); 2]);
    let (mut msm_ms, mut ntt_ms) = ([0.0; RUNS], [0.0; RUNS]);
    // SAFETY: the lengths are those given, and blstrs wraps blst's types, as sppark lays them out.
    let ran = unsafe {
        time_sppark(
            log_count,
            scalars.as_ptr(),
            tile.as_ptr().cast(),
            tile.len(),
            RUNS,
            sum.as_mut(),
            msm_ms.as_mut_ptr(),
            transformed.as_mut_ptr(),
            ntt_ms.as_mut_ptr(),
        )
    };
    if !ran {
        return Err("sppark failed".into());
    }

    let mut weights = vec![Scalar::from(0); tile.len()];
    for part in scalars.chunks(tile.len()) {
        weights.iter_mut().zip(part).for_each(|(weight, &value)| *weight += Scalar::from(value));
    }
    let exponent: Scalar = weights.iter().zip(1..).map(|(&w, i)| w * Scalar::from(i as u64)).sum();
    let [even, odd] = [0, 1].map(|first| weights[first..].iter().step_by(2).sum::<Scalar>());
    if sum != generator * exponent || transformed.map(Scalar::from) != [even + odd, even - odd] {
        return Err("sppark's results are not blst's".into());
    }
    let (ntt, msm) = (median(ntt_ms), median(msm_ms));
    println!(r#"{{"version": 1, "ntt_ms": {ntt:.2}, "msm_g1_ms": {msm:.1}}}"#);
    Ok(())
}
