//! Insecure Groth16 parameters for any bellpepper circuit, for tests and benchmarks.
//!
//! The secrets are constants of this file, so anyone can forge proofs for these parameters, and the
//! file says so in its trailer. Each row is folded into its variables at tau as the circuit produces
//! it, so no row is stored.

mod blank;
mod generator;

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    iter,
    path::Path,
    sync::mpsc,
    thread,
};

use bellpepper_core::{Circuit, Index, SynthesisError};
pub use blank::Outline;
use blst::{blst_p1, blst_p2};
use blstrs::Scalar as Fr;
use ff::{BatchInvert, Field, PrimeField};
use generator::Table;

use crate::{parallel, synthesis::limbs, witness::ONE};

const SCALARS_MAGIC_AND_VERSION: &[u8; 12] = b"SEALSCLR\x01\0\0\0";

/// In place of a ceremony's hash; a count of no contributions follows.
const INSECURE_TRAILER: &[u8; 68] =
    b"INSECURE: Sealant test set-up v1. Its secrets are known to all.\n\0\0\0\0";

fn inverse(value: Fr) -> Fr {
    value.invert().expect("the secrets are not zero")
}

fn powers(first: Fr, ratio: Fr) -> impl Iterator<Item = Fr> {
    iter::successors(Some(first), move |power| Some(power * ratio))
}

/// The Lagrange polynomials of a domain at tau, in batches: w^i (tau^n - 1) / (n (tau - w^i)).
fn lagrange(log_domain: u32, tau: Fr) -> impl Iterator<Item = Vec<Fr>> {
    let root = Fr::ROOT_OF_UNITY.pow_vartime([1 << (Fr::S - log_domain)]);
    let scale = (tau.pow_vartime([1 << log_domain]) - Fr::ONE) * inverse(Fr::from(1 << log_domain));
    // Dividing above and below by w^i leaves one running power.
    let mut denominators = powers(tau, inverse(root)).map(|power| power - Fr::ONE);
    iter::repeat_with(move || {
        let mut batch: Vec<_> = denominators.by_ref().take(1024).collect();
        batch.iter_mut().batch_invert();
        batch.into_iter().map(|inverted| inverted * scale).collect()
    })
}

/// A circuit's parameters before any group work: the scalar behind each point.
pub struct Scalars {
    /// alpha, beta, gamma and delta.
    secrets: [Fr; 4],
    /// ic, h, l, a and b.
    sections: [Vec<Fr>; 5],
}

/// Each variable's polynomials in a, b and c, at tau: first the inputs', then the others'.
fn fold_at_tau(
    circuit: impl Circuit<Fr>,
    log_domain: u32,
    tau: Fr,
) -> Result<[Vec<[Fr; 3]>; 2], SynthesisError> {
    let mut at_tau = [Vec::new(), Vec::new()];
    let outline = thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(16);
        scope.spawn(move || lagrange(log_domain, tau).try_for_each(|batch| sender.send(batch)));
        let mut weights = batches.into_iter().flatten();
        blank::for_each_row(circuit, &mut |row| {
            let weight: Fr = weights.next().expect("the sequence has no end");
            for (side, terms) in row.iter().enumerate() {
                for (variable, coefficient) in terms.iter() {
                    let (variables, index) = match variable.0 {
                        Index::Input(index) => (&mut at_tau[0], index),
                        Index::Aux(index) => (&mut at_tau[1], index),
                    };
                    if variables.len() <= index {
                        variables.resize(index + 1, [Fr::ZERO; 3]);
                    }
                    let is_one = limbs(*coefficient) == ONE;
                    variables[index][side] += if is_one { weight } else { weight * coefficient };
                }
            }
        })
    })?;
    if outline.rows.next_power_of_two().ilog2() != log_domain {
        let message = format!("the domain of {} rows is not 2^{log_domain}", outline.rows);
        return Err(SynthesisError::IncompatibleLengthVector(message));
    }
    at_tau[1].resize(outline.aux, [Fr::ZERO; 3]);
    Ok(at_tau)
}

impl Scalars {
    /// Runs the circuit once. It need not hold values, but its domain must be known before.
    pub fn of(circuit: impl Circuit<Fr>, log_domain: u32) -> Result<Self, SynthesisError> {
        if log_domain >= Fr::S {
            return Err(SynthesisError::PolynomialDegreeTooLarge);
        }
        let [tau, alpha, beta, gamma, delta] =
            [101, 103, 107, 109, 113].map(|k| inverse(Fr::from(k)));
        let [inputs, aux] = &fold_at_tau(circuit, log_domain, tau)?;

        let combined = |variables: &[[Fr; 3]], divisor| {
            let factor = inverse(divisor);
            variables.iter().map(|[a, b, c]| (beta * a + alpha * b + c) * factor).collect()
        };
        let query = |side: usize| {
            let values = inputs.iter().chain(aux).map(|sides| sides[side]);
            values.filter(|&value| limbs(value) != [0; 4]).collect()
        };
        let vanishing = tau.pow_vartime([1 << log_domain]) - Fr::ONE;
        let mut sections: [Vec<Fr>; 5] = Default::default();
        parallel::for_each(parallel::cores(), sections.iter_mut().enumerate(), |(i, section)| {
            *section = match i {
                0 => combined(inputs, gamma),
                1 => powers(vanishing * inverse(delta), tau).take((1 << log_domain) - 1).collect(),
                2 => combined(aux, delta),
                3 => query(0),
                _ => query(1),
            };
        });
        if sections[2].iter().any(|&value| limbs(value) == [0; 4]) {
            return Err(SynthesisError::UnconstrainedVariable);
        }
        Ok(Self { secrets: [alpha, beta, gamma, delta], sections })
    }

    /// Writes the file from which `sealant gen --scalars` makes the parameters on a GPU.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        write_whole(path, |file| {
            let mut out = BufWriter::with_capacity(1 << 20, file);
            out.write_all(SCALARS_MAGIC_AND_VERSION)?;
            for section in &self.sections {
                out.write_all(
                    &u32::try_from(section.len()).map_err(io::Error::other)?.to_le_bytes(),
                )?;
            }
            for &scalar in self.secrets.iter().chain(self.sections.iter().flatten()) {
                out.write_all(limbs(scalar).map(u64::to_le_bytes).as_flattened())?;
            }
            out.flush()
        })
    }

    /// Does the group work on all cores. Writes `path` in bellperson's `.params` layout, and its
    /// verifying key beside it as `.vk`.
    pub fn write_params(&self, path: &Path) -> io::Result<()> {
        let ([alpha, beta, gamma, delta], [ic, h, l, a, b]) = (self.secrets, &self.sections);
        let (g1, g2) = (Table::<blst_p1>::new(3 * h.len()), Table::<blst_p2>::new(b.len()));
        let mut key = Vec::new();
        g1.write(&mut key, &[alpha, beta])?;
        g2.write(&mut key, &[beta, gamma])?;
        g1.write(&mut key, &[delta])?;
        g2.write(&mut key, &[delta])?;
        g1.write_section(&mut key, ic)?;
        write_whole(&path.with_extension("vk"), |file| file.write_all(&key))?;
        write_whole(path, |file| {
            file.write_all(&key)?;
            [h, l, a, b].iter().try_for_each(|section| g1.write_section(file, section))?;
            g2.write_section(file, b)?;
            file.write_all(INSECURE_TRAILER)
        })
    }
}

/// The file takes its name only once it is complete.
fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let partial = path.with_extension(format!("{}.partial", std::process::id()));
    File::create(&partial)
        .and_then(|mut file| write(&mut file))
        .and_then(|()| fs::rename(&partial, path))
        .inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// Counts the circuit, then makes its [`Scalars`] and writes their parameters.
pub fn write_insecure_params<C: Circuit<Fr>>(
    blank: impl Fn() -> C,
    path: &Path,
) -> Result<Outline, SynthesisError> {
    let outline = Outline::of(blank())?;
    Scalars::of(blank(), outline.rows.next_power_of_two().ilog2())?.write_params(path)?;
    Ok(outline)
}
