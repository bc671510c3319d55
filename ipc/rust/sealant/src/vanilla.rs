//! Jobs whose witnesses the agent makes from Filecoin's vanilla proofs.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd},
    time::Instant,
};

use crate::{
    client::{Progress, Resumable},
    control::{Connection, Reply, Request},
    timings::Stopwatch,
    witness::Scalar,
    Config, Error, Phase, Proof, Proved, Result, Srs, Timings,
};

/// The most that the protocol allows in a job.
const MAX_PARTITIONS: usize = 4096;

/// Filecoin's four circuits. The numbers are those of the protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Commit phase 2 of a seal.
    #[default]
    Porep = 1,
    /// A SnapDeals update.
    Snap = 2,
    /// WindowPoSt.
    Window = 3,
    /// WinningPoSt.
    Winning = 4,
}

/// What a proof claims: its type and its public values. Field elements are little-endian.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statement {
    /// The circuit.
    pub kind: Kind,
    /// The chain's `RegisteredSealProof`, `RegisteredUpdateProof` or `RegisteredPoStProof`.
    pub registered_proof: u32,
    /// Shown in the queue. With `sector`, a PoRep's replica id is checked.
    pub prover_id: Option<[u8; 32]>,
    /// Shown in the queue.
    pub sector: Option<u64>,
    /// Of a PoSt.
    pub randomness: Option<[u8; 32]>,
    /// The number of a WindowPoSt's first partition.
    pub first_partition: u32,
    /// Of a SnapDeals update.
    pub comm_r_old: Option<[u8; 32]>,
    /// Of a SnapDeals update.
    pub comm_r_new: Option<[u8; 32]>,
    /// Of a SnapDeals update.
    pub comm_d_new: Option<[u8; 32]>,
}

/// Vanilla proofs in shared memory that nothing can change any more.
///
/// They are commit phase 1 as JSON, bare or wrapped; or in bincode, back to back, the proofs of
/// SnapDeals' partitions or of a PoSt's sectors.
#[derive(Debug)]
pub struct VanillaProofs(File);

impl VanillaProofs {
    /// Copies the pieces, one after another.
    pub fn from_pieces(pieces: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<Self> {
        Self::written_by(|out| {
            pieces.into_iter().try_for_each(|piece| out.write_all(piece.as_ref()))
        })
    }

    /// Holds what `write` writes, with no other copy of it.
    pub fn written_by(write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<Self> {
        let checked =
            |result| if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) };
        let make = || {
            let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
            // SAFETY: the name ends with a zero, and the descriptor is new.
            let file = unsafe {
                File::from_raw_fd(checked(libc::memfd_create(c"sealant-vanilla".as_ptr(), flags))?)
            };
            let mut out = BufWriter::with_capacity(256 << 10, file);
            write(&mut out)?;
            let file = out.into_inner()?;
            let seals = libc::F_SEAL_WRITE | libc::F_SEAL_SHRINK | libc::F_SEAL_GROW;
            // SAFETY: the descriptor is open, and this command takes a number.
            checked(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, seals) })?;
            Ok(Self(file))
        };
        make().map_err(|cause| Error::io("put the vanilla proofs in shared memory", &cause))
    }

    pub(crate) fn descriptor(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// One Filecoin proof to make, of any number of partitions.
#[derive(Debug)]
pub struct VanillaJob {
    /// What it claims.
    pub statement: Statement,
    /// What its witnesses are made from.
    pub proofs: VanillaProofs,
    /// With none, Filecoin's file for this proof type, in the agent's params folder.
    pub srs: Option<Srs>,
    /// r and s for every partition, to compare proofs. With none, they are random.
    pub blinding: Option<[Scalar; 2]>,
}

impl VanillaJob {
    /// With the agent's own parameters, and random blinding.
    pub fn new(statement: Statement, proofs: VanillaProofs) -> Self {
        Self { statement, proofs, srs: None, blinding: None }
    }
}

/// What lasts across connections.
pub(crate) struct VanillaRun<'a> {
    config: &'a Config,
    job: &'a VanillaJob,
    /// Empty until an agent has counted the partitions.
    proofs: Vec<Option<Proof>>,
    progress: Progress,
    started: Instant,
    agent_phases: Vec<Phase>,
    stopwatch: Stopwatch,
}

impl<'a> VanillaRun<'a> {
    pub fn new(config: &'a Config, job: &'a VanillaJob) -> Self {
        Self {
            config,
            job,
            proofs: Vec::new(),
            progress: Progress::default(),
            started: Instant::now(),
            agent_phases: Vec::new(),
            stopwatch: Stopwatch::start(),
        }
    }

    fn open(&mut self, connection: &mut Connection) -> Result<()> {
        let proved: Vec<u32> =
            (0..).zip(&self.proofs).filter_map(|(i, proof)| proof.as_ref().map(|_| i)).collect();
        let deadline_ms = self.config.deadline_ms(self.started);
        connection.send(&Request::OpenVanillaJob {
            job: self.job,
            deadline_ms,
            proved: &proved,
        })?;
        match connection.receive()?.0 {
            Reply::JobOpened { partitions: count @ 1..=MAX_PARTITIONS, .. }
                if self.proofs.is_empty() || self.proofs.len() == count =>
            {
                self.proofs.resize(count, None);
                self.progress.openings += 1;
                Ok(())
            }
            other => Err(other.out_of_turn()),
        }
    }

    fn collect(&mut self, connection: &mut Connection) -> Result<()> {
        loop {
            match connection.receive()?.0 {
                Reply::PartitionProved { partition, proof }
                    if self.proofs.get(partition) == Some(&None) =>
                {
                    self.proofs[partition] = Some(*proof);
                    self.progress.proofs += 1;
                }
                Reply::JobResult { phases } if self.is_complete() => {
                    self.agent_phases = phases;
                    return Ok(());
                }
                other => return Err(other.out_of_turn()),
            }
        }
    }
}

impl Resumable for VanillaRun<'_> {
    fn progress(&self) -> Progress {
        self.progress
    }

    fn is_complete(&self) -> bool {
        self.progress.openings > 0 && self.progress.proofs == self.proofs.len()
    }

    fn stopwatch(&mut self) -> &mut Stopwatch {
        &mut self.stopwatch
    }

    fn run(&mut self, mut connection: Connection) -> Result<()> {
        self.open(&mut connection)?;
        self.stopwatch.lap("connect");
        let collected = self.collect(&mut connection);
        self.stopwatch.lap("wait for proofs");
        // With every proof in hand, only the timings can be lost.
        collected.or_else(|error| if self.is_complete() { Ok(()) } else { Err(error) })
    }

    fn finish(self) -> Proved {
        let timings = Timings { client: self.stopwatch.phases, agent: self.agent_phases };
        Proved { proofs: self.proofs.into_iter().flatten().collect(), timings }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::FileExt;

    use super::*;

    #[test]
    fn the_pieces_are_joined_and_sealed() {
        let VanillaProofs(file) = VanillaProofs::from_pieces(["ab", "", "cde"]).unwrap();
        let mut held = [0; 6];
        assert_eq!((file.read_at(&mut held, 0).unwrap(), &held), (5, b"abcde\0"));
        assert!(file.write_at(b"x", 0).is_err());
        assert!(file.set_len(4).is_err() && file.set_len(6).is_err());
    }
}
