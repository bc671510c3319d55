//! A sealed sector's files, and the vanilla proofs of a PoSt that is made from them.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{ensure, Context, Result};
use filecoin_hashers::{
    poseidon::{PoseidonDomain, PoseidonFunction},
    Domain, HashFunction,
};
use rayon::prelude::*;
use upstream::{
    post::generate_fallback_sector_challenges, ChallengeSeed, Commitment, PoStType, ProverId,
    RegisteredPoStProof, SectorId, StorageProofsError,
};

/// Upstream's type of this name hides its proof type, which the PoSts need.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PrivateReplicaInfo {
    registered_proof: RegisteredPoStProof,
    pub(crate) upstream: upstream::PrivateReplicaInfo,
}

impl PrivateReplicaInfo {
    /// Opens nothing yet.
    pub fn new(
        registered_proof: RegisteredPoStProof,
        comm_r: Commitment,
        cache_dir: PathBuf,
        replica_path: PathBuf,
    ) -> Self {
        let upstream =
            upstream::PrivateReplicaInfo::new(registered_proof, comm_r, cache_dir, replica_path);
        Self { registered_proof, upstream }
    }
}

pub(crate) type Replicas = BTreeMap<SectorId, PrivateReplicaInfo>;

pub(crate) fn to_upstream(replicas: &Replicas) -> BTreeMap<SectorId, upstream::PrivateReplicaInfo> {
    replicas.iter().map(|(&sector, replica)| (sector, replica.upstream.clone())).collect()
}

/// The first replica's type. Reading a replica of another type fails.
pub(crate) fn proof_type(replicas: &Replicas, expected: PoStType) -> Result<RegisteredPoStProof> {
    let proof_type = replicas.values().next().context("no replicas supplied")?.registered_proof;
    ensure!(proof_type.typ() == expected, "invalid post type provided");
    Ok(proof_type)
}

/// Fails as upstream's PoSts do: with a plain error for a sector whose files do not open, and else
/// with the list of all sectors whose contents are wrong.
pub(crate) fn vanilla_proofs(
    proof_type: RegisteredPoStProof,
    randomness: &ChallengeSeed,
    replicas: &Replicas,
    prover_id: ProverId,
) -> Result<Vec<Vec<u8>>> {
    let sectors: Vec<_> = replicas.keys().copied().collect();
    let challenges =
        generate_fallback_sector_challenges(proof_type, randomness, &sectors, prover_id)?;
    let proofs: Vec<_> = sectors
        .par_iter()
        .map(|sector| read(proof_type, *sector, &replicas[sector], &challenges[sector]))
        .collect::<Result<_>>()?;
    let faulty = sectors.iter().zip(&proofs).filter(|(_, proof)| proof.is_none());
    let faulty: Vec<_> = faulty.map(|(&sector, _)| sector).collect();
    ensure!(faulty.is_empty(), StorageProofsError::FaultySectors(faulty));
    Ok(proofs.into_iter().flatten().collect())
}

/// Nothing for a faulty sector.
fn read(
    proof_type: RegisteredPoStProof,
    sector: SectorId,
    replica: &PrivateReplicaInfo,
    challenges: &[u64],
) -> Result<Option<Vec<u8>>> {
    // Upstream's errors have no types here. Only this context tells a bad path from a missing file.
    const BAD_PATH: &str = "generate_single_vanilla_proof: vanilla_proof failed";
    let replica = &replica.upstream;
    match upstream::post::generate_single_vanilla_proof(proof_type, sector, replica, challenges) {
        Ok(proof) => Ok(matches_comm_r(&proof)?.then_some(proof)),
        Err(error) if error.to_string().starts_with(BAD_PATH) => Ok(None),
        Err(error) => Err(error),
    }
}

/// A vanilla proof starts with its sector's number and comm_r, and ends with comm_c and comm_r_last.
fn matches_comm_r(proof: &[u8]) -> Result<bool> {
    let element = |start: usize| PoseidonDomain::try_from_bytes(&proof[start..start + 32]);
    let (comm_c, comm_r_last) = (element(proof.len() - 64)?, element(proof.len() - 32)?);
    Ok(PoseidonFunction::hash2(&comm_c, &comm_r_last) == element(8)?)
}
