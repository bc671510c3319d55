//! The circuits that the tests prove.

use bellpepper::gadgets::{
    boolean::{AllocatedBit, Boolean},
    multipack,
    num::AllocatedNum,
    sha256::sha256,
};
use bellpepper_core::{Circuit, ConstraintSystem, SynthesisError};
use blstrs::Scalar as Fr;
use ff::Field;

/// The partitions that the reference proves of each circuit.
pub const PARTITIONS: u64 = 3;

/// A partition's r and s. Those of partition 1 are zero.
pub fn blinding(partition: u64) -> (Fr, Fr) {
    let full_width = |k: u64| Fr::from(k + 100).invert().unwrap() * Fr::from(partition ^ 1);
    (full_width(2 * partition), full_width(2 * partition + 1))
}

/// Knows a preimage of a public SHA-256 digest.
#[derive(Clone)]
pub struct Sha256 {
    pub preimage: Vec<u8>,
}

impl Sha256 {
    /// One block: about 25,000 rows.
    pub fn new(seed: u64) -> Self {
        Self { preimage: format!("the preimage of partition {seed:6}").into_bytes() }
    }
}

impl Circuit<Fr> for Sha256 {
    fn synthesize<CS: ConstraintSystem<Fr>>(self, cs: &mut CS) -> Result<(), SynthesisError> {
        let bits = multipack::bytes_to_bits(&self.preimage).into_iter();
        let bits = bits.map(|bit| AllocatedBit::alloc(&mut *cs, Some(bit)).map(Boolean::from));
        let bits = bits.collect::<Result<Vec<_>, _>>()?;
        let digest = sha256(&mut *cs, &bits)?;
        multipack::pack_into_inputs(cs, &digest)
    }
}

/// What a `Squares` circuit does wrong.
#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    None,
    WrongRow,
    MissingValue,
    Panic,
}

/// Chains of squares, from small and negative values up to full width. Like Filecoin's PoSt, it
/// builds each chain in a system of its own where the system is extensible.
#[derive(Clone)]
pub struct Squares {
    pub seed: u64,
    pub chains: u64,
    pub flaw: Flaw,
}

impl Squares {
    pub fn new(seed: u64) -> Self {
        Self { seed, chains: 40, flaw: Flaw::None }
    }

    fn chain<CS: ConstraintSystem<Fr>>(
        &self,
        index: u64,
        cs: &mut CS,
    ) -> Result<(), SynthesisError> {
        let start = Fr::from(index + self.seed) - Fr::from(12);
        let first = AllocatedNum::alloc(&mut *cs, || Ok(start))?;
        let mut last = first.clone();
        for _ in 0..index {
            last = last.square(&mut *cs)?;
        }
        // A term whose coefficient is zero puts its variable in no query.
        let (x, one) = (last.get_variable(), CS::one());
        let sum = last.get_value().map(|value| value.double() + start);
        let output = cs.alloc_input(|| "", || sum.ok_or(SynthesisError::AssignmentMissing))?;
        let factor = Fr::from(if self.flaw == Flaw::WrongRow && index == 7 { 3 } else { 2 });
        cs.enforce(
            || "",
            |a| a + one,
            |b| b + output + x - x,
            |c| c + (factor, x) + first.get_variable(),
        );
        cs.enforce(|| "", |a| a + output, |b| b + one, |c| c + output);
        Ok(())
    }
}

impl Circuit<Fr> for Squares {
    fn synthesize<CS: ConstraintSystem<Fr>>(self, cs: &mut CS) -> Result<(), SynthesisError> {
        for index in 0..self.chains {
            if CS::is_extensible() && index % 3 != 0 {
                let mut part = CS::new();
                part.alloc_input(|| "", || Ok(Fr::ONE))?;
                self.chain(index, &mut part)?;
                cs.extend(&part);
            } else {
                self.chain(index, cs)?;
            }
        }
        match self.flaw {
            Flaw::MissingValue => Err(SynthesisError::AssignmentMissing),
            Flaw::Panic => panic!("the circuit's own panic"),
            _ => Ok(()),
        }
    }
}
