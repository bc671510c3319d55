//! The client's side of `ipc/schema/control.fbs`. The numbers are that file's field ids.

use std::{os::fd::BorrowedFd, time::Duration};

use flatbuffers::{FlatBufferBuilder, ForwardsUOffset, Push, TableFinishedWIPOffset, WIPOffset};

use super::{
    table::{malformed, slot, Table, FILE_IDENTIFIER},
    Pool,
};
use crate::{
    witness::{Scalar, Shape},
    Code, Error, Phase, Priority, Proof, Result, Srs,
};

/// Positions in the union `Body`.
mod body {
    pub const HELLO: u8 = 1;
    pub const WELCOME: u8 = 2;
    pub const PRELOAD: u8 = 3;
    pub const EVICT: u8 = 4;
    pub const OPEN_JOB: u8 = 5;
    pub const JOB_OPENED: u8 = 6;
    pub const REQUEST_LEASE: u8 = 7;
    pub const LEASE_GRANTED: u8 = 8;
    pub const RELEASE_LEASE: u8 = 9;
    pub const SUBMIT_PARTITION: u8 = 10;
    pub const WAITING: u8 = 11;
    pub const PARTITION_PROVED: u8 = 12;
    pub const JOB_RESULT: u8 = 13;
    pub const DONE: u8 = 16;
    pub const FAILURE: u8 = 17;
}

pub(crate) enum Request<'a> {
    Hello {
        version: u32,
        name: &'a str,
    },
    Preload {
        srs: &'a Srs,
        wait: bool,
    },
    Evict {
        srs: &'a Srs,
    },
    OpenJob {
        srs: &'a Srs,
        partitions: u32,
        priority: Priority,
        deadline_ms: u64,
    },
    Lease {
        job_id: u64,
        segments: u32,
    },
    ReleaseLease {
        lease_id: u64,
    },
    SubmitPartition {
        job_id: u64,
        partition: u32,
        lease_id: u64,
        used_bytes: &'a [u32],
        shape: Shape,
        r: Scalar,
        s: Scalar,
    },
}

#[derive(Debug)]
pub(crate) enum Reply {
    Welcome { version: u32, pool: Pool },
    JobOpened { job_id: u64 },
    LeaseGranted { lease_id: u64, total: usize, first: usize, count: usize },
    Waiting,
    PartitionProved { partition: usize, proof: Box<Proof> },
    JobResult { phases: Vec<Phase> },
    Done,
    Failure(Error),
}

type Offset = WIPOffset<TableFinishedWIPOffset>;

/// Writes a table. Strings, vectors and tables that it refers to must have been written before.
macro_rules! table {
    ($builder:ident, { $($id:literal: $value:expr),* }) => {{
        let start = $builder.start_table();
        $($builder.push_slot_always(slot($id), $value);)*
        $builder.end_table(start)
    }};
}

struct InlineScalar(Scalar);

impl Push for InlineScalar {
    type Output = Scalar;

    unsafe fn push(&self, out: &mut [u8], _written_bytes: usize) {
        for (bytes, limb) in out.chunks_exact_mut(8).zip(self.0) {
            bytes.copy_from_slice(&limb.to_le_bytes());
        }
    }
}

fn write_srs(builder: &mut FlatBufferBuilder, srs: &Srs) -> Offset {
    let name = builder.create_string(srs.name());
    table!(builder, { 0: name, 1: srs.descriptor().is_some() })
}

impl Request<'_> {
    /// The descriptor that travels with the packet.
    pub(super) fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        match self {
            Self::Preload { srs, .. } | Self::Evict { srs } | Self::OpenJob { srs, .. } => {
                srs.descriptor()
            }
            _ => None,
        }
    }

    pub(super) fn encode(&self, request_id: u64) -> Vec<u8> {
        let mut builder = FlatBufferBuilder::new();
        let (kind, body) = self.write_body(&mut builder);
        let packet = table!(builder, { 0: request_id, 1: kind, 2: body });
        builder.finish(packet, Some(FILE_IDENTIFIER));
        builder.finished_data().to_vec()
    }

    fn write_body(&self, builder: &mut FlatBufferBuilder) -> (u8, Offset) {
        match *self {
            Self::Hello { version, name } => {
                let name = builder.create_string(name);
                (body::HELLO, table!(builder, { 0: version, 1: name }))
            }
            Self::Preload { srs, wait } => {
                let srs = write_srs(builder, srs);
                (body::PRELOAD, table!(builder, { 0: srs, 1: wait }))
            }
            Self::Evict { srs } => {
                let srs = write_srs(builder, srs);
                (body::EVICT, table!(builder, { 0: srs }))
            }
            Self::OpenJob { srs, partitions, priority, deadline_ms } => {
                let (srs, class) = (write_srs(builder, srs), priority as u8);
                (
                    body::OPEN_JOB,
                    table!(builder, { 0: srs, 1: partitions, 2: class, 3: deadline_ms }),
                )
            }
            Self::Lease { job_id, segments } => {
                (body::REQUEST_LEASE, table!(builder, { 0: job_id, 1: segments }))
            }
            Self::ReleaseLease { lease_id } => {
                (body::RELEASE_LEASE, table!(builder, { 0: lease_id }))
            }
            Self::SubmitPartition { job_id, partition, lease_id, used_bytes, shape, r, s } => {
                let used_bytes = builder.create_vector(used_bytes);
                let submit = table!(builder, {
                    0: job_id, 1: partition, 2: lease_id, 3: used_bytes,
                    4: shape.rows, 5: shape.inputs, 6: shape.aux,
                    7: InlineScalar(r), 8: InlineScalar(s)
                });
                (body::SUBMIT_PARTITION, submit)
            }
        }
    }
}

impl Reply {
    pub(super) fn decode(packet: &[u8]) -> Result<Self> {
        let packet = Table::root(packet)?;
        let table = packet.field::<ForwardsUOffset<Table>>(2)?;
        let table = table.ok_or_else(|| malformed("it has no body"))?;
        let count = |id| table.number::<u32>(id).map(|count| count as usize);
        Ok(match packet.number(1)? {
            body::WELCOME => {
                let segment_bytes = table.number::<u64>(2)? as usize;
                let pool = Pool { segment_bytes, max_lease_segments: count(3)? };
                Self::Welcome { version: table.number(0)?, pool }
            }
            body::JOB_OPENED => Self::JobOpened { job_id: table.number(0)? },
            body::LEASE_GRANTED => Self::LeaseGranted {
                lease_id: table.number(0)?,
                total: count(1)?,
                first: count(2)?,
                count: count(3)?,
            },
            body::WAITING => Self::Waiting,
            body::PARTITION_PROVED => {
                let proof = Proof {
                    affine: table.bytes(2)?.try_into().map_err(malformed)?,
                    compressed: table.bytes(3)?.try_into().map_err(malformed)?,
                };
                Self::PartitionProved { partition: count(1)?, proof: Box::new(proof) }
            }
            body::JOB_RESULT => {
                let phase = |phase: Table| {
                    let duration = Duration::from_nanos(phase.number(1)?);
                    Ok(Phase { name: phase.text(0)?, duration })
                };
                Self::JobResult { phases: table.tables(1)?.map(phase).collect::<Result<_>>()? }
            }
            body::DONE => Self::Done,
            body::FAILURE => Self::Failure(Error::new(Code(table.number(0)?), table.text(1)?)),
            kind => return Err(malformed(format_args!("its kind, {kind}, is unknown here"))),
        })
    }

    pub(crate) fn out_of_turn(&self) -> Error {
        malformed(format_args!("out of turn: {self:.80?}"))
    }
}
