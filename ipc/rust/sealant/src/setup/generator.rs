//! Multiples of a group's generator, from a table: one addition for each window of a scalar.

use std::io::{self, Write};

use blst::*;
use blstrs::Scalar as Fr;

use crate::parallel;

/// Points that share one inversion.
const BATCH: usize = 512;

/// G1 or G2, as blst's Jacobian points. The default is the identity.
pub(super) trait Group: Copy + Default + Send {
    type Affine: Copy + Default + Send + Sync;
    const BYTES: usize;

    fn generator() -> Self::Affine;
    fn add(&mut self, other: &Self::Affine);
    /// No point may be the identity.
    fn to_affine(points: &[Self]) -> Vec<Self::Affine>;
    fn serialize(point: &Self::Affine, out: &mut [u8]);
}

macro_rules! group {
    ($point:ty, $affine:ty, $bytes:literal, $generator:ident, $add:ident, $to_affine:ident, $serialize:ident) => {
        // SAFETY: each call gets pointers to values of its types, and buffers of its sizes.
        impl Group for $point {
            type Affine = $affine;
            const BYTES: usize = $bytes;

            fn generator() -> $affine {
                unsafe { *$generator() }
            }

            fn add(&mut self, other: &$affine) {
                let sum: *mut Self = self;
                unsafe { $add(sum, sum, other) }
            }

            fn to_affine(points: &[Self]) -> Vec<$affine> {
                let mut out = vec![Default::default(); points.len()];
                // A null second pointer says that the points lie in one array.
                let list = [points.as_ptr(), std::ptr::null()];
                unsafe { $to_affine(out.as_mut_ptr(), list.as_ptr(), points.len()) };
                out
            }

            fn serialize(point: &$affine, out: &mut [u8]) {
                unsafe { $serialize(out[..$bytes].as_mut_ptr(), point) }
            }
        }
    };
}

group!(
    blst_p1,
    blst_p1_affine,
    96,
    blst_p1_affine_generator,
    blst_p1_add_or_double_affine,
    blst_p1s_to_affine,
    blst_p1_affine_serialize
);
group!(
    blst_p2,
    blst_p2_affine,
    192,
    blst_p2_affine_generator,
    blst_p2_add_or_double_affine,
    blst_p2s_to_affine,
    blst_p2_affine_serialize
);

pub(super) struct Table<G: Group> {
    window_bits: usize,
    /// For each window, its unit times 1 to 2^`window_bits`.
    windows: Vec<Vec<G::Affine>>,
}

impl<G: Group> Table<G> {
    /// A table that pays for about `count` multiples.
    pub fn new(count: usize) -> Self {
        let window_bits = (count.max(1).ilog2() as usize).clamp(7, 19) - 3;
        let mut unit = G::generator();
        let windows = (0..255_usize.div_ceil(window_bits)).map(|_| {
            let mut sum = G::default();
            let multiples = (0..1 << window_bits).map(|_| {
                sum.add(&unit);
                sum
            });
            let multiples = G::to_affine(&multiples.collect::<Vec<_>>());
            unit = multiples[multiples.len() - 1];
            multiples
        });
        Self { window_bits, windows: windows.collect() }
    }

    fn multiple(&self, scalar: &Fr) -> G {
        let mut bytes = [0; 36];
        bytes[..32].copy_from_slice(&scalar.to_bytes_le());
        let mut sum = G::default();
        for (bit, multiples) in (0..).step_by(self.window_bits).zip(&self.windows) {
            let word = u32::from_le_bytes(std::array::from_fn(|i| bytes[bit / 8 + i]));
            if let Some(digit) = ((word >> (bit % 8)) as usize % multiples.len()).checked_sub(1) {
                sum.add(&multiples[digit]);
            }
        }
        sum
    }

    /// Writes each scalar's multiple, uncompressed. No scalar may be zero.
    pub fn write(&self, out: &mut impl Write, scalars: &[Fr]) -> io::Result<()> {
        for part in scalars.chunks(BATCH << 9) {
            let mut bytes = vec![0; part.len() * G::BYTES];
            let batches = part.chunks(BATCH).zip(bytes.chunks_mut(BATCH * G::BYTES));
            parallel::for_each(parallel::cores(), batches, |(scalars, bytes)| {
                let points: Vec<_> = scalars.iter().map(|scalar| self.multiple(scalar)).collect();
                for (point, bytes) in G::to_affine(&points).iter().zip(bytes.chunks_mut(G::BYTES)) {
                    G::serialize(point, bytes);
                }
            });
            out.write_all(&bytes)?;
        }
        Ok(())
    }

    /// Writes a section of a parameter file: a count, then the multiples.
    pub fn write_section(&self, out: &mut impl Write, scalars: &[Fr]) -> io::Result<()> {
        let count = u32::try_from(scalars.len()).map_err(io::Error::other)?;
        out.write_all(&count.to_be_bytes())?;
        self.write(out, scalars)
    }
}
