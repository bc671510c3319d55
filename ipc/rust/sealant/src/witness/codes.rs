//! Turns Montgomery scalars into 4-bit codes at the speed of memory.
//!
//! The fifteen values that have a code, -7 to 7, differ in the lowest five bits of their Montgomery
//! form. So those bits name the one small value that a scalar could be, and one comparison settles
//! it: no branch, and no conversion out of Montgomery form.

use super::format::{Scalar, ONE};

/// Stands for the block's next full-width scalar.
pub(crate) const ESCAPE: u64 = 8;
pub(crate) const CODES_PER_WORD: usize = 16;

pub(crate) const MODULUS: Scalar =
    [0xffff_ffff_0000_0001, 0x53bd_a402_fffe_5bfe, 0x3339_d808_09a1_d805, 0x73ed_a753_299d_7d48];

/// `a - b` modulo 2^256, and whether that wrapped.
const fn subtract(a: Scalar, b: Scalar) -> (Scalar, bool) {
    let (mut difference, mut borrow, mut i) = ([0; 4], 0, 0);
    while i < 4 {
        let limb = a[i] as i128 - b[i] as i128 - borrow;
        (difference[i], borrow) = (limb as u64, (limb < 0) as i128);
        i += 1;
    }
    (difference, borrow != 0)
}

/// The value of each code. That of `ESCAPE` is not used.
pub(crate) const VALUES: [Scalar; 16] = {
    let minus_one = subtract(MODULUS, ONE).0;
    let (mut values, mut k) = ([[0; 4]; 16], 1);
    while k < 8 {
        let (reduced, wrapped) = subtract(values[k - 1], minus_one);
        values[k] =
            if wrapped { subtract(reduced, subtract([0; 4], MODULUS).0).0 } else { reduced };
        values[16 - k] = subtract(MODULUS, values[k]).0;
        k += 1;
    }
    values
};

/// By a scalar's lowest five bits: the small value with those bits, and its code.
#[repr(C, align(64))]
struct Candidates {
    /// Zero where there is none, and no scalar with such bits equals that.
    values: [Scalar; 32],
    codes: [u64; 32],
}

static CANDIDATES: Candidates = {
    let (mut table, mut code) = (Candidates { values: [[0; 4]; 32], codes: [0; 32] }, 1);
    while code < 16 {
        if code != ESCAPE {
            let value = VALUES[code as usize];
            let slot = slot_of(&value);
            assert!(slot != 0 && table.codes[slot] == 0, "two small values share their low bits");
            (table.values[slot], table.codes[slot]) = (value, code);
        }
        code += 1;
    }
    table
};

const fn slot_of(value: &Scalar) -> usize {
    value[0] as usize % 32
}

/// `code` if `is_small`, else `ESCAPE`, in arithmetic that no compiler turns into a branch.
#[inline(always)]
fn code_or_escape(code: u64, is_small: bool) -> u64 {
    ((code ^ ESCAPE) & u64::from(is_small).wrapping_neg()) ^ ESCAPE
}

#[inline(always)]
pub(crate) fn code_of(value: &Scalar) -> u64 {
    let slot = slot_of(value);
    let candidate = &CANDIDATES.values[slot];
    let difference = (0..4).fold(0, |bits, i| bits | (value[i] ^ candidate[i]));
    code_or_escape(CANDIDATES.codes[slot], difference == 0)
}

/// The highest bit of each of the word's escape codes.
#[inline(always)]
pub(crate) fn escape_bits(word: u64) -> u64 {
    word & !(word << 1 | word << 2 | word << 3) & 0x8888_8888_8888_8888
}

pub(crate) fn count_escapes(words: &[u64]) -> usize {
    words.iter().map(|&word| escape_bits(word).count_ones() as usize).sum()
}

/// Writes one word of codes for every 16 values.
pub(crate) fn encode(values: &[Scalar], words: &mut [u64]) {
    let mut done = 0;
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        done = unsafe { avx2::encode_whole_words(values, words) };
    }
    for (group, word) in values.chunks(CODES_PER_WORD).zip(words).skip(done) {
        *word = group.iter().rev().fold(0, |word, value| word << 4 | code_of(value));
    }
}

/// Copies scalars past the cache, which would otherwise read each line before overwriting it.
pub(crate) fn copy_uncached(values: &[Scalar], out: &mut [u64]) {
    assert_eq!(out.len(), 4 * values.len());
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && out.as_ptr() as usize % 32 == 0 {
        // SAFETY: the processor has AVX2, and `out` is aligned and as long as the values.
        return unsafe { avx2::stream(values, out.as_mut_ptr().cast()) };
    }
    out.copy_from_slice(values.as_flattened());
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{code_or_escape, slot_of, Scalar, CANDIDATES, CODES_PER_WORD};

    /// The hardware's own prefetching stops at each 4 KiB page.
    const PREFETCH_AHEAD_BYTES: usize = 4096;

    #[inline(always)]
    unsafe fn prefetch_beyond(value: &Scalar) {
        _mm_prefetch::<_MM_HINT_T1>(value.as_ptr().cast::<i8>().wrapping_add(PREFETCH_AHEAD_BYTES));
    }

    /// Returns the number of words written.
    #[target_feature(enable = "avx2")]
    pub unsafe fn encode_whole_words(values: &[Scalar], words: &mut [u64]) -> usize {
        for (group, out) in values.chunks_exact(CODES_PER_WORD).zip(words) {
            let mut word = 0;
            for (i, value) in group.iter().enumerate() {
                if i % 2 == 0 {
                    prefetch_beyond(value);
                }
                let slot = slot_of(value);
                let candidate = _mm256_load_si256(CANDIDATES.values[slot].as_ptr().cast());
                let difference =
                    _mm256_xor_si256(_mm256_loadu_si256(value.as_ptr().cast()), candidate);
                let is_small = _mm256_testz_si256(difference, difference) != 0;
                word |= code_or_escape(CANDIDATES.codes[slot], is_small) << (4 * i);
            }
            *out = word;
        }
        values.len() / CODES_PER_WORD
    }

    #[target_feature(enable = "avx2")]
    pub unsafe fn stream(values: &[Scalar], out: *mut __m256i) {
        for (i, value) in values.iter().enumerate() {
            if i % 2 == 0 {
                prefetch_beyond(value);
            }
            _mm256_stream_si256(out.add(i), _mm256_loadu_si256(value.as_ptr().cast()));
        }
        _mm_sfence();
    }
}
