//! Runs a circuit for its rows alone, without asking for any value.

use bellpepper_core::{
    Circuit, ConstraintSystem, Index, LinearCombination, SynthesisError, Variable,
};
use blstrs::Scalar as Fr;
use ff::Field;

use crate::synthesis::column::Bits;

/// The sizes of a circuit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// With the row that each input adds.
    pub rows: usize,
    /// With the leading one.
    pub inputs: usize,
    /// Private variables.
    pub aux: usize,
    /// Private variables in the A query.
    pub a_aux: usize,
    /// Inputs in the B query.
    pub b_inputs: usize,
    /// Private variables in the B query.
    pub b_aux: usize,
}

impl Outline {
    /// Counts a circuit, which need not hold values.
    pub fn of(circuit: impl Circuit<Fr>) -> Result<Self, SynthesisError> {
        let mut densities: [Bits; 3] = Default::default();
        let mut outline = for_each_row(circuit, &mut |[a, b, _]| {
            for (density, terms) in densities.iter_mut().zip([
                &mut a.iter_aux() as &mut dyn Iterator<Item = (&usize, &Fr)>,
                &mut b.iter_inputs(),
                &mut b.iter_aux(),
            ]) {
                for (&index, coefficient) in terms {
                    while density.length <= index {
                        density.push(0, 64);
                    }
                    density.set_if(index, !coefficient.is_zero_vartime());
                }
            }
        })?;
        [outline.a_aux, outline.b_inputs, outline.b_aux] =
            densities.each_ref().map(Bits::count_ones);
        Ok(outline)
    }
}

type Visitor<'a> = &'a mut (dyn FnMut([&LinearCombination<Fr>; 3]) + Send);

struct Blank<'a> {
    outline: Outline,
    visit: Visitor<'a>,
}

/// Shows `visit` each row's a, b and c, in the prover's order. The result has no densities.
pub(super) fn for_each_row(
    circuit: impl Circuit<Fr>,
    visit: Visitor,
) -> Result<Outline, SynthesisError> {
    let mut system = Blank { outline: Outline { inputs: 1, ..Outline::default() }, visit };
    circuit.synthesize(&mut system)?;
    for input in 0..system.outline.inputs {
        system.enforce(|| "", |a| a + Variable(Index::Input(input)), |b| b, |c| c);
    }
    Ok(system.outline)
}

impl ConstraintSystem<Fr> for Blank<'_> {
    type Root = Self;

    fn alloc<F, A, AR>(&mut self, _: A, _: F) -> Result<Variable, SynthesisError> {
        self.outline.aux += 1;
        Ok(Variable(Index::Aux(self.outline.aux - 1)))
    }

    fn alloc_input<F, A, AR>(&mut self, _: A, _: F) -> Result<Variable, SynthesisError> {
        self.outline.inputs += 1;
        Ok(Variable(Index::Input(self.outline.inputs - 1)))
    }

    fn enforce<A, AR, LA, LB, LC>(&mut self, _: A, a: LA, b: LB, c: LC)
    where
        LA: FnOnce(LinearCombination<Fr>) -> LinearCombination<Fr>,
        LB: FnOnce(LinearCombination<Fr>) -> LinearCombination<Fr>,
        LC: FnOnce(LinearCombination<Fr>) -> LinearCombination<Fr>,
    {
        self.outline.rows += 1;
        let sides = [a(Default::default()), b(Default::default()), c(Default::default())];
        (self.visit)(sides.each_ref());
    }

    fn push_namespace<NR, N>(&mut self, _: N) {}

    fn pop_namespace(&mut self) {}

    fn get_root(&mut self) -> &mut Self {
        self
    }
}
