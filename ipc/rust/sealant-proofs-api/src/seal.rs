//! Sealing. Commit phase 2 is the only step that makes a SNARK.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use anyhow::{ensure, Context, Result};
use sealant::{Kind, Statement, VanillaProofs};
pub use upstream::seal::*;
use upstream::{ApiFeature, ProverId, RegisteredAggregationProof, SectorId};

use crate::{
    phase1::write_json,
    prover::{self, Agent},
    rules::Task,
};

/// After this the card is at work, and the job no longer waits for the host's cores.
const JOB_START: Duration = Duration::from_secs(1);

fn task(phase1: &SealCommitPhase1Output) -> Task {
    let sector_bytes = phase1.registered_proof.sector_size().into();
    Task { kind: Kind::Porep, sector_bytes, partitions: 1 }
}

fn partition_proofs(
    agent: &Agent,
    phase1: &SealCommitPhase1Output,
    prover_id: Option<ProverId>,
    sector_id: SectorId,
) -> Result<SealCommitPhase2Output> {
    ensure!(phase1.comm_d != [0; 32], "Invalid all zero commitment (comm_d)");
    ensure!(phase1.comm_r != [0; 32], "Invalid all zero commitment (comm_r)");
    ensure!(phase1.seed != [0; 32], "Invalid porep challenge seed");
    let statement = Statement {
        kind: Kind::Porep,
        registered_proof: phase1.registered_proof as u32,
        prover_id,
        sector: Some(sector_id.into()),
        ..Statement::default()
    };
    let proofs = VanillaProofs::written_by(|out| write_json(phase1, out))?;
    Ok(SealCommitPhase2Output { proof: agent.prove(statement, proofs)? })
}

/// Does `chore` beside `job`, if that lasts beyond its start.
fn while_waiting<Output>(chore: impl FnOnce() + Send, job: impl FnOnce() -> Output) -> Output {
    thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        let _ = thread::Builder::new().spawn_scoped(scope, move || {
            if ended.recv_timeout(JOB_START) == Err(RecvTimeoutError::Timeout) {
                chore();
            }
        });
        job()
    })
}

fn verified_proof(
    agent: &Agent,
    phase1: &SealCommitPhase1Output,
    prover_id: ProverId,
    sector_id: SectorId,
) -> Result<SealCommitPhase2Output> {
    let &SealCommitPhase1Output { registered_proof, comm_r, comm_d, seed, ticket, .. } = phase1;
    let verify = |proof: &[u8]| {
        verify_seal(registered_proof, comm_r, comm_d, prover_id, sector_id, ticket, seed, proof)
    };
    let is_aggregated = registered_proof.feature_enabled(ApiFeature::NonInteractivePoRep);
    // A process's first check spends a third of a core-second on its key, and Curio starts a process
    // for each proof. Upstream keeps the key even if it then cannot parse the proof.
    let load_key = || drop((!is_aggregated).then(|| verify(&[0])));
    let partitions =
        while_waiting(load_key, || partition_proofs(agent, phase1, Some(prover_id), sector_id))?;
    let proof = if is_aggregated {
        let version = RegisteredAggregationProof::SnarkPackV2;
        aggregate_seal_commit_proofs(registered_proof, version, &[comm_r], &[seed], &[partitions])?
    } else {
        partitions.proof
    };
    // The agent checks with its own parameters. This is with the verifying key that the node has.
    let is_valid = verify(&proof).context("post-seal verification sanity check failed")?;
    ensure!(
        is_valid,
        "sealant: the agent's proof fails under this node's verifying key: \
         run `sealant params check` on the agent's parameters"
    );
    Ok(SealCommitPhase2Output { proof })
}

/// A sector's verified proof. That of a non-interactive PoRep is aggregated.
pub fn seal_commit_phase2(
    phase1_output: SealCommitPhase1Output,
    prover_id: ProverId,
    sector_id: SectorId,
) -> Result<SealCommitPhase2Output> {
    prover::prove(
        task(&phase1_output),
        phase1_output,
        |agent, phase1| verified_proof(agent, phase1, prover_id, sector_id),
        |phase1| upstream::seal::seal_commit_phase2(phase1, prover_id, sector_id),
    )
}

/// The proofs of a sector's partitions, never aggregated.
pub fn seal_commit_phase2_circuit_proofs(
    phase1_output: SealCommitPhase1Output,
    sector_id: SectorId,
) -> Result<SealCommitPhase2Output> {
    prover::prove(
        task(&phase1_output),
        phase1_output,
        |agent, phase1| partition_proofs(agent, phase1, None, sector_id),
        |phase1| upstream::seal::seal_commit_phase2_circuit_proofs(phase1, sector_id),
    )
}
