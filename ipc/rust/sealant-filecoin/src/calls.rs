//! The proving calls of `filecoin-proofs`.

use std::sync::OnceLock;

use anyhow::{ensure, Result};
use bellperson::groth16::aggregate::AggregateVersion;
use filecoin_proofs::{
    aggregate_seal_commit_proofs, verify_seal, ChallengeSeed, Commitment, EmptySectorUpdateProof,
    FallbackPoStSectorProof, MerkleTreeTrait, PartitionProof, PartitionSnarkProof, PoRepConfig,
    PoStConfig, PoStType, ProverId, SealCommitOutput, SealCommitPhase1Output, SnarkProof,
    TreeRHasher,
};
use sealant::Client;
use storage_proofs_core::{
    api_version::ApiFeature, parameter_cache::parameter_cache_dir, sector::SectorId,
};
use storage_proofs_porep::stacked::generate_replica_id;

use crate::work::{self, IntoWork, Work};

fn prove(work: Box<dyn Work>) -> Result<Vec<u8>> {
    // One client for the process: having met an agent once, it waits through that agent's restart.
    static CLIENT: OnceLock<sealant::Result<Client>> = OnceLock::new();
    let client = CLIENT.get_or_init(Client::from_env).as_ref().map_err(Clone::clone)?;
    let proved = work.prove(client, &parameter_cache_dir())?;
    Ok(proved.proofs.iter().flat_map(|proof| proof.compressed).collect())
}

/// Proves a sector's replication. A non-interactive proof comes back aggregated.
pub fn seal_commit_phase2<Tree: 'static + MerkleTreeTrait>(
    porep_config: &PoRepConfig,
    phase1_output: SealCommitPhase1Output<Tree>,
    prover_id: ProverId,
    sector_id: SectorId,
) -> Result<SealCommitOutput> {
    let SealCommitPhase1Output { comm_r, comm_d, replica_id, seed, ticket, .. } = phase1_output;
    let expected = generate_replica_id::<Tree::Hasher, _>(
        &prover_id,
        sector_id.into(),
        &ticket,
        comm_d,
        &porep_config.porep_id,
    );
    ensure!(
        replica_id == expected,
        "the commit-phase-1 output is not of {sector_id} of this prover and proof type"
    );
    let key = porep_config.get_cache_verifying_key_path::<Tree>()?;
    ensure!(key.is_file(), "the verifying key {} is missing: fetch the parameters", key.display());

    let mut output =
        SealCommitOutput { proof: prove(work::porep(porep_config, phase1_output, IntoWork)?)? };
    if porep_config.feature_enabled(ApiFeature::NonInteractivePoRep) {
        let outputs = std::slice::from_ref(&output);
        output.proof = aggregate_seal_commit_proofs::<Tree>(
            porep_config,
            &[comm_r],
            &[seed],
            outputs,
            AggregateVersion::V2,
        )?;
    }
    let is_valid = verify_seal::<Tree>(
        porep_config,
        comm_r,
        comm_d,
        prover_id,
        sector_id,
        ticket,
        seed,
        &output.proof,
    )?;
    ensure!(
        is_valid,
        "the proof fails under {}: check that it belongs to the .params file",
        key.display()
    );
    Ok(output)
}

/// Proves a SnapDeals update.
pub fn generate_empty_sector_update_proof_with_vanilla<
    Tree: 'static + MerkleTreeTrait<Hasher = TreeRHasher>,
>(
    porep_config: &PoRepConfig,
    vanilla_proofs: Vec<PartitionProof<Tree>>,
    comm_r_old: Commitment,
    comm_r_new: Commitment,
    comm_d_new: Commitment,
) -> Result<EmptySectorUpdateProof> {
    prove(work::snap(porep_config, vanilla_proofs, [comm_r_old, comm_r_new, comm_d_new], IntoWork)?)
        .map(EmptySectorUpdateProof)
}

fn require_type(config: &PoStConfig, expected: PoStType) -> Result<&PoStConfig> {
    ensure!(
        config.typ == expected,
        "this call proves a {expected:?}PoSt, not a {:?}PoSt",
        config.typ
    );
    Ok(config)
}

/// Proves a WinningPoSt.
pub fn generate_winning_post_with_vanilla<Tree: 'static + MerkleTreeTrait>(
    post_config: &PoStConfig,
    randomness: &ChallengeSeed,
    prover_id: ProverId,
    vanilla_proofs: Vec<FallbackPoStSectorProof<Tree>>,
) -> Result<SnarkProof> {
    let config = require_type(post_config, PoStType::Winning)?;
    prove(work::post(config, randomness, prover_id, &vanilla_proofs, None, IntoWork)?)
}

/// Proves a WindowPoSt of as many partitions as the sectors fill.
pub fn generate_window_post_with_vanilla<Tree: 'static + MerkleTreeTrait>(
    post_config: &PoStConfig,
    randomness: &ChallengeSeed,
    prover_id: ProverId,
    vanilla_proofs: Vec<FallbackPoStSectorProof<Tree>>,
) -> Result<SnarkProof> {
    let config = require_type(post_config, PoStType::Window)?;
    prove(work::post(config, randomness, prover_id, &vanilla_proofs, None, IntoWork)?)
}

/// Proves one partition of a WindowPoSt.
pub fn generate_single_window_post_with_vanilla<Tree: 'static + MerkleTreeTrait>(
    post_config: &PoStConfig,
    randomness: &ChallengeSeed,
    prover_id: ProverId,
    vanilla_proofs: Vec<FallbackPoStSectorProof<Tree>>,
    partition_index: usize,
) -> Result<PartitionSnarkProof> {
    let config = require_type(post_config, PoStType::Window)?;
    prove(work::post(
        config,
        randomness,
        prover_id,
        &vanilla_proofs,
        Some(partition_index),
        IntoWork,
    )?)
    .map(PartitionSnarkProof)
}
