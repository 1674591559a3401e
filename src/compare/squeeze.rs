//! The fast path: finds how far two outputs agree without looking at single tokens.
//!
//! Each output is rewritten, a block at a time, with one space after every token and no other
//! whitespace. Outputs with the same tokens then have the same bytes.

use super::tokens::is_space;

/// Small enough that both sides' blocks stay in the first-level cache.
const BLOCK: usize = if cfg!(test) { 48 } else { 4096 };
/// A vector store may reach this far past the bytes that it keeps.
const SLACK: usize = 32;

#[derive(Debug, PartialEq)]
pub enum Agreement {
    Whole,
    /// The tokens before these offsets agree, and neither offset is inside a token.
    UpTo([usize; 2]),
}

pub fn agreement(expected: &[u8], found: &[u8], ignore_case: bool) -> Agreement {
    let mut sides = [expected, found].map(|text| Side::new(text, ignore_case));
    loop {
        sides.iter_mut().for_each(Side::refill);
        let [left, right] = sides.each_ref().map(Side::pending);
        let length = left.len().min(right.len());
        if left.is_empty() && right.is_empty() {
            return Agreement::Whole;
        } else if length == 0 || left[..length] != right[..length] {
            return Agreement::UpTo(sides.each_ref().map(Side::resume_offset));
        }
        for side in &mut sides {
            side.matched += length;
        }
    }
}

struct Side<'a> {
    text: &'a [u8],
    ignore_case: bool,
    /// The part of `text` that `squeezed` was made from.
    block: std::ops::Range<usize>,
    squeezed: [u8; BLOCK + SLACK],
    length: usize,
    matched: usize,
}

impl<'a> Side<'a> {
    fn new(text: &'a [u8], ignore_case: bool) -> Self {
        Self {
            text,
            ignore_case,
            block: 0..0,
            squeezed: [0; _],
            length: 0,
            matched: 0,
        }
    }

    fn pending(&self) -> &[u8] {
        &self.squeezed[self.matched..self.length]
    }

    fn follows_space(&self, offset: usize) -> bool {
        offset == 0 || is_space(self.text[offset - 1])
    }

    fn refill(&mut self) {
        while self.matched == self.length && self.block.end < self.text.len() {
            self.block = self.block.end..self.text.len().min(self.block.end + BLOCK);
            let after_space = self.follows_space(self.block.start);
            self.length = squeeze(
                &self.text[self.block.clone()],
                after_space,
                self.ignore_case,
                &mut self.squeezed,
            );
            self.matched = 0;
            if self.block.end == self.text.len() && !self.follows_space(self.block.end) {
                self.squeezed[self.length] = b' ';
                self.length += 1;
            }
        }
    }

    /// An offset in `text` after the last token that matched whole, and not after the next one's start.
    fn resume_offset(&self) -> usize {
        let is_kept = |&offset: &usize| !(is_space(self.text[offset]) && self.follows_space(offset));
        let unmatched = self
            .block
            .clone()
            .filter(is_kept)
            .nth(self.matched)
            .unwrap_or(self.block.end);
        // If all of this side matched, then so did the space after its last token.
        let token_start = match self.pending() {
            [] => self.text.len(),
            _ => self.text[..unmatched]
                .iter()
                .rposition(|&byte| is_space(byte))
                .map_or(0, |space| space + 1),
        };
        self.text[..token_start]
            .iter()
            .rposition(|&byte| !is_space(byte))
            .map_or(0, |last| last + 1)
    }
}

/// Rewrites `block` into `out`, and returns the length written.
fn squeeze(block: &[u8], after_space: bool, ignore_case: bool, out: &mut [u8; BLOCK + SLACK]) -> usize {
    let (read, mut written) = vector::squeeze(block, after_space, ignore_case, out);
    let mut after_space = block[..read].last().map_or(after_space, |&byte| is_space(byte));
    for &byte in &block[read..] {
        let space = is_space(byte);
        let folded = if ignore_case { byte.to_ascii_lowercase() } else { byte };
        out[written] = if space { b' ' } else { folded };
        written += usize::from(!(space & after_space));
        after_space = space;
    }
    written
}

#[cfg(not(target_arch = "x86_64"))]
mod vector {
    pub fn squeeze(_: &[u8], _: bool, _: bool, _: &mut [u8]) -> (usize, usize) {
        (0, 0)
    }
}

#[cfg(target_arch = "x86_64")]
mod vector {
    use std::arch::x86_64::*;

    use super::{BLOCK, SLACK};

    /// For each set of eight lanes, the shuffle that moves those lanes to the front.
    static PACK: [u64; 256] = {
        let mut table = [0; 256];
        let mut lanes: usize = 1;
        while lanes < 256 {
            table[lanes] = table[lanes & (lanes - 1)] << 8 | lanes.trailing_zeros() as u64;
            lanes += 1;
        }
        table
    };

    /// Rewrites as many whole vectors as there are, and returns the bytes read and written.
    pub fn squeeze(
        block: &[u8],
        after_space: bool,
        ignore_case: bool,
        out: &mut [u8; BLOCK + SLACK],
    ) -> (usize, usize) {
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
            // SAFETY: the processor has both features that the function enables.
            unsafe { squeeze_avx2(block, after_space, ignore_case, out) }
        } else {
            (0, 0)
        }
    }

    #[target_feature(enable = "avx2,popcnt")]
    fn squeeze_avx2(
        block: &[u8],
        after_space: bool,
        ignore_case: bool,
        out: &mut [u8; BLOCK + SLACK],
    ) -> (usize, usize) {
        let splat = |byte: u8| _mm256_set1_epi8(byte as i8);
        let within = |bytes, first: u8, last: u8| {
            let above = _mm256_sub_epi8(bytes, splat(first));
            _mm256_cmpeq_epi8(_mm256_min_epu8(above, splat(last - first)), above)
        };
        let case_bit = splat(if ignore_case { 0x20 } else { 0 });
        let (vectors, _) = block.as_chunks::<32>();
        let mut carry = u32::from(after_space);
        let mut written = 0;
        for vector in vectors {
            // SAFETY: `vector` is 32 readable bytes, and this load needs no alignment.
            let bytes = unsafe { _mm256_loadu_si256(vector.as_ptr().cast()) };
            let spaces = _mm256_or_si256(within(bytes, b'\t', b'\r'), _mm256_cmpeq_epi8(bytes, splat(b' ')));
            let folded = _mm256_or_si256(bytes, _mm256_and_si256(within(bytes, b'A', b'Z'), case_bit));
            let plain = _mm256_blendv_epi8(folded, splat(b' '), spaces);

            let space_bits = _mm256_movemask_epi8(spaces) as u32;
            let kept = (!(space_bits & (space_bits << 1 | carry))).to_le_bytes();
            carry = space_bits >> 31;
            let (low, high) = (_mm256_castsi256_si128(plain), _mm256_extracti128_si256::<1>(plain));
            let eights = [low, _mm_srli_si128::<8>(low), high, _mm_srli_si128::<8>(high)];
            for (eight, kept) in eights.into_iter().zip(kept) {
                let packed = _mm_shuffle_epi8(eight, _mm_cvtsi64_si128(PACK[usize::from(kept)] as i64));
                out[written..written + 8].copy_from_slice(&_mm_cvtsi128_si64(packed).to_le_bytes());
                written += kept.count_ones() as usize;
            }
        }
        (vectors.len() * 32, written)
    }
}
