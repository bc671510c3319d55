//! Reads a witness file into plain vectors.

use std::{fs::File, os::unix::fs::FileExt, path::Path, sync::OnceLock};

use super::{
    codes::{self, CODES_PER_WORD, ESCAPE},
    format::{clear_past, code_bytes, BlockHeader, Encoding, FIRST_DENSITY, HEADER_BYTES},
    Scalar, Shape, Slices,
};
use crate::{parallel, Code, Error, Result};

const FILE_MAGIC: u64 = u64::from_le_bytes(*b"SEALWTNS");
const FILE_VERSION: u32 = 1;
const FILE_HEADER_BYTES: u64 = 64;

/// An owned witness, with 32 bytes for every value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vectors {
    pub(super) scalars: [Vec<Scalar>; 5],
    pub(super) densities: [Vec<u64>; 3],
}

/// A block's header, and where its payload is in the file.
type Located = (BlockHeader, u64);

struct Reader<'a> {
    file: File,
    path: &'a Path,
}

impl Vectors {
    /// Reads a witness file, such as `sealant gen` writes, and expands it on all cores.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|cause| read_failed(path, &cause))?;
        let reader = Reader { file, path };
        let (shape, end) = reader.header()?;
        let blocks = reader.blocks(shape, end)?;

        // The blocks cover the shape, so the file vouches for these sizes.
        let lengths = shape.lengths();
        let mut vectors = Self {
            scalars: std::array::from_fn(|i| vec![[0; 4]; lengths[i]]),
            densities: std::array::from_fn(|i| vec![0; lengths[FIRST_DENSITY + i].div_ceil(64)]),
        };
        let scalars = vectors.scalars.iter_mut().map(|values| values.as_flattened_mut());
        let densities = vectors.densities.iter_mut().map(Vec::as_mut_slice);
        let mut unwritten: Vec<_> = scalars.chain(densities).collect();
        let tasks = blocks.into_iter().map(|(header, offset)| {
            let count = header.run.count;
            let words =
                if header.encoding == Encoding::Bits { count.div_ceil(64) } else { 4 * count };
            let rest = &mut unwritten[header.run.vector];
            let out;
            (out, *rest) = std::mem::take(rest).split_at_mut(words);
            (header, offset, out)
        });
        let failure = OnceLock::new();
        parallel::for_each(parallel::cores(), tasks, |(header, offset, out)| {
            if let Err(error) = reader.expand(header, offset, out) {
                let _ = failure.set(error);
            }
        });
        failure.into_inner().map_or(Ok(vectors), Err)
    }

    /// The witness as a job takes it.
    pub fn slices(&self) -> Slices<'_> {
        let [inputs, aux, a, b, c] = &self.scalars;
        let [a_aux_density, b_input_density, b_aux_density] = &self.densities;
        Slices { inputs, aux, a, b, c, a_aux_density, b_input_density, b_aux_density }
    }
}

fn read_failed(path: &Path, cause: &std::io::Error) -> Error {
    Error::io(format_args!("read witness {}", path.display()), cause)
}

impl Reader<'_> {
    fn malformed(&self, cause: impl std::fmt::Display) -> Error {
        let message = format!("witness {} {cause}: write it again", self.path.display());
        Error::new(Code::WITNESS_MALFORMED, message)
    }

    fn read(&self, offset: u64, words: &mut [u64]) -> Result<()> {
        // SAFETY: any bytes make a word.
        let (_, bytes, _) = unsafe { words.align_to_mut::<u8>() };
        self.file.read_exact_at(bytes, offset).map_err(|cause| match cause.kind() {
            std::io::ErrorKind::UnexpectedEof => self.malformed("is cut short"),
            _ => read_failed(self.path, &cause),
        })
    }

    /// The shape, and where the blocks end.
    fn header(&self) -> Result<(Shape, u64)> {
        let mut words = [0; 4];
        self.read(0, &mut words)?;
        let [magic, version_and_rows, inputs_and_aux, body_bytes] = words;
        if magic != FILE_MAGIC {
            return Err(self.malformed("is not a witness file"));
        }
        let version = version_and_rows as u32;
        if version != FILE_VERSION {
            let path = self.path.display();
            let message = format!("witness {path} has version {version}: use a newer client");
            return Err(Error::new(Code::UNSUPPORTED_VERSION, message));
        }
        let end = self.file.metadata().map_err(|cause| read_failed(self.path, &cause))?.len();
        let expected = body_bytes.saturating_add(FILE_HEADER_BYTES);
        if end != expected {
            return Err(self.malformed(format_args!("has {end} bytes, not {expected}")));
        }
        let (rows, aux) = ((version_and_rows >> 32) as u32, (inputs_and_aux >> 32) as u32);
        Ok((Shape { rows, inputs: inputs_and_aux as u32, aux }, end))
    }

    /// The blocks in order, if they cover each vector exactly once.
    fn blocks(&self, shape: Shape, end: u64) -> Result<Vec<Located>> {
        let (mut blocks, mut offset) = (Vec::new(), FILE_HEADER_BYTES);
        while offset < end {
            let mut words = [0; 4];
            self.read(offset, &mut words)?;
            let payload = offset + HEADER_BYTES as u64;
            let header = BlockHeader::from_words(words)
                .filter(|header| payload + header.payload_bytes() as u64 <= end)
                .ok_or_else(|| {
                    self.malformed(format_args!("has no valid block at byte {offset}"))
                })?;
            blocks.push((header, payload));
            offset = payload + header.payload_bytes() as u64;
        }
        blocks.sort_unstable_by_key(|(header, _)| (header.run.vector, header.run.first));
        let mut covered = [0; 8];
        let seamless = blocks.iter().all(|(BlockHeader { run, .. }, _)| {
            std::mem::replace(&mut covered[run.vector], run.first + run.count) == run.first
        });
        if !seamless || covered != shape.lengths() {
            return Err(self.malformed("has blocks that do not cover its vectors exactly once"));
        }
        Ok(blocks)
    }

    fn expand(&self, header: BlockHeader, offset: u64, out: &mut [u64]) -> Result<()> {
        if header.encoding != Encoding::Packed {
            self.read(offset, out)?;
            if header.encoding == Encoding::Bits {
                clear_past(header.run.count, out);
            }
            return Ok(());
        }
        let mut payload = vec![0; header.payload_bytes() / 8];
        self.read(offset, &mut payload)?;
        let (words, escapes) = payload.split_at(code_bytes(header.run.count) / 8);
        let mut escapes = escapes.chunks_exact(4);
        let miscounted = || self.malformed(format_args!("miscounts the escapes at byte {offset}"));
        for (i, value) in out.chunks_exact_mut(4).enumerate() {
            value.copy_from_slice(
                match (words[i / CODES_PER_WORD] >> (i % CODES_PER_WORD * 4)) & 15 {
                    ESCAPE => escapes.next().ok_or_else(miscounted)?,
                    code => &codes::VALUES[code as usize],
                },
            );
        }
        escapes.next().map_or(Ok(()), |_| Err(miscounted()))
    }
}
