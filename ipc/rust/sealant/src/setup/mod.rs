//! Insecure Groth16 parameters for any bellpepper circuit, for tests and benchmarks.
//!
//! The secrets are constants of this file, so anyone can forge proofs for these parameters, and the
//! file says so in its trailer. Each row is folded into its variables at tau as the circuit produces
//! it, so no row is stored.

mod blank;
mod generator;

use std::{
    fs::{self, File},
    io::Write,
    iter,
    path::Path,
};

use bellpepper_core::{Circuit, Index, SynthesisError};
pub use blank::Outline;
use blst::{blst_p1, blst_p2};
use blstrs::Scalar as Fr;
use ff::{BatchInvert, Field, PrimeField};
use generator::Table;

/// In place of a ceremony's hash; a count of no contributions follows.
const INSECURE_TRAILER: &[u8; 68] =
    b"INSECURE: Sealant test set-up v1. Its secrets are known to all.\n\0\0\0\0";

fn inverse(value: Fr) -> Fr {
    value.invert().expect("the secrets are not zero")
}

fn powers(first: Fr, ratio: Fr) -> impl Iterator<Item = Fr> {
    iter::successors(Some(first), move |power| Some(power * ratio))
}

/// The Lagrange polynomials of a domain at tau, in order: w^i (tau^n - 1) / (n (tau - w^i)).
fn lagrange(log_domain: u32, tau: Fr) -> impl Iterator<Item = Fr> {
    let root = Fr::ROOT_OF_UNITY.pow_vartime([1 << (Fr::S - log_domain)]);
    let scale = (tau.pow_vartime([1 << log_domain]) - Fr::ONE) * inverse(Fr::from(1 << log_domain));
    // Dividing above and below by w^i leaves one running power.
    let mut denominators = powers(tau, inverse(root)).map(|power| power - Fr::ONE);
    iter::repeat_with(move || {
        let mut batch: Vec<_> = denominators.by_ref().take(1024).collect();
        batch.iter_mut().batch_invert();
        batch.into_iter().map(move |inverted| inverted * scale)
    })
    .flatten()
}

/// Writes `path` in bellperson's `.params` layout, and its verifying key beside it as `.vk`.
/// `blank` is called twice, and its circuit need not hold values.
pub fn write_insecure_params<C: Circuit<Fr>>(
    blank: impl Fn() -> C,
    path: &Path,
) -> Result<Outline, SynthesisError> {
    let [tau, alpha, beta, gamma, delta] = [101, 103, 107, 109, 113].map(|k| inverse(Fr::from(k)));
    let outline = Outline::of(blank())?;
    let log_domain = outline.rows.next_power_of_two().ilog2();
    if log_domain >= Fr::S {
        return Err(SynthesisError::PolynomialDegreeTooLarge);
    }

    // Each variable's polynomials in a, b and c, at tau. The inputs come first.
    let mut at_tau = vec![[Fr::ZERO; 3]; outline.inputs + outline.aux];
    let mut weights = lagrange(log_domain, tau);
    blank::for_each_row(blank(), &mut |row| {
        let weight = weights.next().expect("the sequence has no end");
        for (side, terms) in row.iter().enumerate() {
            for (variable, coefficient) in terms.iter() {
                let index = match variable.0 {
                    Index::Input(index) => index,
                    Index::Aux(index) => outline.inputs + index,
                };
                at_tau[index][side] += weight * coefficient;
            }
        }
    })?;
    let combined = |variables: &[[Fr; 3]], divisor| {
        let factor = inverse(divisor);
        let scalars: Vec<_> =
            variables.iter().map(|[a, b, c]| (beta * a + alpha * b + c) * factor).collect();
        let all_constrained = !scalars.iter().any(Fr::is_zero_vartime);
        all_constrained.then_some(scalars).ok_or(SynthesisError::UnconstrainedVariable)
    };
    let query = |side: usize| -> Vec<_> {
        at_tau.iter().map(|sides| sides[side]).filter(|value| !value.is_zero_vartime()).collect()
    };
    let (inputs, aux) = at_tau.split_at(outline.inputs);
    let (ic, l) = (combined(inputs, gamma)?, combined(aux, delta)?);

    let g1 = Table::<blst_p1>::new(3 * at_tau.len());
    let g2 = Table::<blst_p2>::new(outline.b_aux);
    let mut key = Vec::new();
    g1.write(&mut key, &[alpha, beta])?;
    g2.write(&mut key, &[beta, gamma])?;
    g1.write(&mut key, &[delta])?;
    g2.write(&mut key, &[delta])?;
    g1.write_section(&mut key, &ic)?;

    // A file under the final name is always complete.
    let partial = path.with_extension(format!("{}.partial", std::process::id()));
    let write = |mut file: File| {
        file.write_all(&key)?;
        let vanishing = tau.pow_vartime([1 << log_domain]) - Fr::ONE;
        let h = powers(vanishing * inverse(delta), tau).take((1 << log_domain) - 1);
        g1.write_section(&mut file, &h.collect::<Vec<_>>())?;
        g1.write_section(&mut file, &l)?;
        g1.write_section(&mut file, &query(0))?;
        g1.write_section(&mut file, &query(1))?;
        g2.write_section(&mut file, &query(1))?;
        file.write_all(INSECURE_TRAILER)?;
        fs::write(path.with_extension("vk"), &key)?;
        fs::rename(&partial, path)
    };
    File::create(&partial).and_then(write).inspect_err(|_| drop(fs::remove_file(&partial)))?;
    Ok(outline)
}
