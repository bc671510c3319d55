//! FlatBuffers tables by field id, so that no code has to be generated.

use flatbuffers::{Follow, ForwardsUOffset, VOffsetT, Verifiable, Verifier, VerifierOptions};

use crate::{Code, Error, Result};

pub(super) const FILE_IDENTIFIER: &str = "SLNT";

/// Where a table's index has the field with this id.
pub(super) fn slot(id: VOffsetT) -> VOffsetT {
    flatbuffers::field_index_to_field_offset(id)
}

pub(super) fn malformed(cause: impl std::fmt::Display) -> Error {
    let message = format!(
        "a message from the agent is unusable ({cause}): check that the socket is sealantd's"
    );
    Error::new(Code::MALFORMED_MESSAGE, message)
}

/// A table in a packet. Each field is verified as it is read.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    packet: &'a [u8],
    position: usize,
}

impl<'a> Follow<'a> for Table<'a> {
    type Inner = Self;

    unsafe fn follow(packet: &'a [u8], position: usize) -> Self {
        Self { packet, position }
    }
}

impl Verifiable for Table<'_> {
    fn run_verifier(
        verifier: &mut Verifier,
        position: usize,
    ) -> Result<(), flatbuffers::InvalidFlatbuffer> {
        verifier.visit_table(position)?.finish();
        Ok(())
    }
}

impl<'a> Table<'a> {
    pub fn root(packet: &'a [u8]) -> Result<Self> {
        if packet.get(4..8) != Some(FILE_IDENTIFIER.as_bytes()) {
            return Err(malformed("it lacks the file identifier"));
        }
        flatbuffers::root::<Self>(packet).map_err(malformed)
    }

    pub fn field<T: Follow<'a> + Verifiable + 'a>(self, id: VOffsetT) -> Result<Option<T::Inner>> {
        let options = VerifierOptions::default();
        Verifier::new(&options, self.packet)
            .visit_table(self.position)
            .and_then(|table| table.visit_field::<T>("field", slot(id), false))
            .map_err(malformed)?;
        // SAFETY: the table, and this field as a `T`, have just been verified.
        Ok(unsafe { flatbuffers::Table::new(self.packet, self.position).get::<T>(slot(id), None) })
    }

    pub fn number<T>(self, id: VOffsetT) -> Result<T>
    where
        T: Follow<'a, Inner = T> + Verifiable + Default + 'a,
    {
        Ok(self.field::<T>(id)?.unwrap_or_default())
    }

    pub fn bytes(self, id: VOffsetT) -> Result<&'a [u8]> {
        let vector = self.field::<ForwardsUOffset<flatbuffers::Vector<u8>>>(id)?;
        Ok(vector.map(|vector| vector.bytes()).unwrap_or_default())
    }

    /// A string may quote a file name, and those need not be UTF-8.
    pub fn text(self, id: VOffsetT) -> Result<String> {
        Ok(crate::error::printable(&String::from_utf8_lossy(self.bytes(id)?)))
    }

    pub fn tables(self, id: VOffsetT) -> Result<impl Iterator<Item = Table<'a>>> {
        let vector =
            self.field::<ForwardsUOffset<flatbuffers::Vector<ForwardsUOffset<Self>>>>(id)?;
        Ok(vector.into_iter().flatten())
    }
}
