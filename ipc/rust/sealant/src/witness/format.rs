//! The bytes of a block, as `ipc/witness/format.h` defines them.

use crate::{Code, Error, Result};

#[cfg(not(all(target_endian = "little", target_pointer_width = "64")))]
compile_error!("Sealant needs a little-endian 64-bit machine");

/// An element of BLS12-381's scalar field in Montgomery form: the layout of `blst_fr`.
pub type Scalar = [u64; 4];

/// The field's one: 2^256 modulo its order.
pub const ONE: Scalar =
    [0x0000_0001_ffff_fffe, 0x5884_b7fa_0003_4802, 0x998c_4fef_ecbc_4ff5, 0x1824_b159_acc5_056f];

pub(crate) const SCALAR_BYTES: usize = size_of::<Scalar>();
pub(crate) const HEADER_BYTES: usize = 32;
pub(crate) const MAX_BLOCK_VALUES: usize = 1 << 16;
const BLOCK_MAGIC: u64 = 0x3142_5753;

/// The lengths of a partition's vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Of a, b and c, with the row that each input adds.
    pub rows: u32,
    /// Public inputs, with the leading one.
    pub inputs: u32,
    /// Private values.
    pub aux: u32,
}

impl Shape {
    pub(crate) fn new(rows: usize, inputs: usize, aux: usize) -> Result<Self> {
        let narrow = |count, what| {
            u32::try_from(count).map_err(|_| {
                Error::new(Code::LIMIT_EXCEEDED, format!("a witness cannot have {count} {what}"))
            })
        };
        Ok(Self {
            rows: narrow(rows, "rows")?,
            inputs: narrow(inputs, "inputs")?,
            aux: narrow(aux, "aux values")?,
        })
    }

    /// By vector number: the five vectors of scalars, then the three densities.
    pub(crate) fn lengths(self) -> [usize; 8] {
        let Self { rows, inputs, aux } = self;
        [inputs, aux, rows, rows, rows, aux, inputs, aux].map(|length| length as usize)
    }
}

/// The number of the first density among the vectors.
pub(crate) const FIRST_DENSITY: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Raw = 0,
    Packed = 1,
    Bits = 2,
}

/// A run of one vector's values: the contents of one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub vector: usize,
    pub first: usize,
    pub count: usize,
}

impl Run {
    /// Cuts `length` values of a vector, from `first` on, into runs of at most `step`.
    pub fn cut(
        vector: usize,
        first: usize,
        length: usize,
        step: usize,
    ) -> impl Iterator<Item = Self> {
        (0..length).step_by(step).map(move |done| Self {
            vector,
            first: first + done,
            count: step.min(length - done),
        })
    }

    pub fn header(self, encoding: Encoding, escapes: usize) -> BlockHeader {
        BlockHeader { run: self, encoding, escapes }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockHeader {
    pub run: Run,
    pub encoding: Encoding,
    pub escapes: usize,
}

/// The size of `count` codes with their padding.
pub(crate) fn code_bytes(count: usize) -> usize {
    count.div_ceil(64) * 32
}

/// Clears what follows the first `bits` in the last of their words.
pub(crate) fn clear_past(bits: usize, words: &mut [u64]) {
    words[(bits - 1) / 64] &= u64::MAX >> (bits.wrapping_neg() % 64);
}

impl BlockHeader {
    pub fn payload_bytes(self) -> usize {
        match self.encoding {
            Encoding::Raw => self.run.count * SCALAR_BYTES,
            Encoding::Packed => code_bytes(self.run.count) + self.escapes * SCALAR_BYTES,
            Encoding::Bits => self.run.count.div_ceil(256) * 32,
        }
    }

    pub fn to_words(self) -> [u64; 4] {
        let Run { vector, first, count } = self.run;
        let kind = BLOCK_MAGIC | (vector as u64) << 32 | (self.encoding as u64) << 40;
        [kind, first as u64 | (count as u64) << 32, self.escapes as u64, 0]
    }

    /// Nothing unless the fields belong together.
    pub fn from_words(words: [u64; 4]) -> Option<Self> {
        let half = |word: usize, shift: u32| (words[word] >> shift) as u32 as usize;
        let run = Run { vector: half(0, 32) & 0xff, first: half(1, 0), count: half(1, 32) };
        let escapes = half(2, 0);
        let encoding = match (half(0, 40), run.vector) {
            (0, 0..FIRST_DENSITY) if escapes == 0 => Encoding::Raw,
            (1, 0..FIRST_DENSITY) if escapes <= run.count => Encoding::Packed,
            (2, FIRST_DENSITY..8) if escapes == 0 && run.first % 64 == 0 => Encoding::Bits,
            _ => return None,
        };
        let is_block =
            half(0, 0) as u64 == BLOCK_MAGIC && (1..=MAX_BLOCK_VALUES).contains(&run.count);
        is_block.then_some(Self { run, encoding, escapes })
    }
}
