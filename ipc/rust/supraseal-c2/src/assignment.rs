//! One circuit's witness, as bellperson points to it.

use sealant::{witness::Slices, Code, Error, Result};

/// Pointers into a synthesised circuit. A density has one bit for each variable, lowest first.
#[repr(C)]
pub struct Assignment<Scalar> {
    /// The private values that are in the A query.
    pub a_aux_density: *const usize,
    /// Its length in bits.
    pub a_aux_bit_len: usize,
    /// How many of them are set.
    pub a_aux_popcount: usize,

    /// The inputs that are in the B query.
    pub b_inp_density: *const usize,
    /// Its length in bits.
    pub b_inp_bit_len: usize,
    /// How many of them are set.
    pub b_inp_popcount: usize,

    /// The private values that are in the B query.
    pub b_aux_density: *const usize,
    /// Its length in bits.
    pub b_aux_bit_len: usize,
    /// How many of them are set.
    pub b_aux_popcount: usize,

    /// The left factor of each row.
    pub a: *const Scalar,
    /// The right factor of each row.
    pub b: *const Scalar,
    /// The product of each row.
    pub c: *const Scalar,
    /// The number of rows.
    pub abc_size: usize,

    /// The public inputs. The first is one.
    pub inp_assignment_data: *const Scalar,
    /// Their number.
    pub inp_assignment_size: usize,

    /// The private values.
    pub aux_assignment_data: *const Scalar,
    /// Their number.
    pub aux_assignment_size: usize,
}

impl<S> Assignment<S> {
    /// # Safety
    ///
    /// `S` has 32 bytes, and each pointer that is not null is valid for its length.
    pub(crate) unsafe fn slices(&self) -> Result<Slices<'_>> {
        let (inputs, aux) = (self.inp_assignment_size, self.aux_assignment_size);
        let a_aux = (self.a_aux_density, self.a_aux_bit_len, self.a_aux_popcount);
        let b_inputs = (self.b_inp_density, self.b_inp_bit_len, self.b_inp_popcount);
        let b_aux = (self.b_aux_density, self.b_aux_bit_len, self.b_aux_popcount);
        Ok(Slices {
            inputs: slice("the inputs", self.inp_assignment_data.cast(), inputs)?,
            aux: slice("the aux values", self.aux_assignment_data.cast(), aux)?,
            a: slice("a", self.a.cast(), self.abc_size)?,
            b: slice("b", self.b.cast(), self.abc_size)?,
            c: slice("c", self.c.cast(), self.abc_size)?,
            a_aux_density: density("the A density of aux", a_aux, aux)?,
            b_input_density: density("the B density of the inputs", b_inputs, inputs)?,
            b_aux_density: density("the B density of aux", b_aux, aux)?,
        })
    }
}

unsafe fn slice<'a, T>(name: &str, start: *const T, length: usize) -> Result<&'a [T]> {
    if length == 0 {
        return Ok(&[]);
    }
    crate::require(!start.is_null() && start.is_aligned(), || {
        format!("the pointer to {name} is null or not aligned to 8 bytes")
    })?;
    if u32::try_from(length).is_err() {
        return Err(Error::new(Code::LIMIT_EXCEEDED, format!("{name} cannot number {length}")));
    }
    Ok(std::slice::from_raw_parts(start, length))
}

unsafe fn density<'a>(
    name: &str,
    (start, bits, stated_ones): (*const usize, usize, usize),
    variables: usize,
) -> Result<&'a [u64]> {
    let mismatch = |message: String| Err(Error::new(Code::SRS_MISMATCH, message));
    if bits != variables {
        return mismatch(format!("{name} has {bits} bits for {variables} variables"));
    }
    let words = slice(name, start.cast::<u64>(), bits.div_ceil(64))?;
    let (whole, partial) = words.split_at(bits / 64);
    let partial = partial.iter().map(|word| word & ((1 << (bits % 64)) - 1));
    let ones =
        whole.iter().copied().chain(partial).map(|word| word.count_ones() as usize).sum::<usize>();
    if ones != stated_ones {
        return mismatch(format!("{name} has {ones} bits set, but its total says {stated_ones}"));
    }
    Ok(words)
}
