//! Each proof type twice: `unmodified` is the published filecoin-proofs over the drop-in, and
//! `streaming` is the call of the same name in sealant-filecoin. Filecoin's verifiers judge both,
//! and the agent's counters show who proved.

use std::collections::BTreeMap;

use filecoin_proofs::{self as proofs, PublicReplicaInfo};
use sealant_filecoin::{
    blank,
    sample::{post_vanilla, Sealed, Tree, PROVER_ID, RANDOMNESS, TICKET},
    ProofType, SealProof, Sector,
};
use storage_proofs_core::{api_version::ApiFeature, sector::SectorId};
use support::agent::{eventually, Agent};

use crate::start;

fn seal(feature: Option<ApiFeature>, number: u64) -> Sealed {
    Sealed::new(SealProof::new(Sector::SMALLEST, feature), number).unwrap()
}

fn replicas<T: FromIterator<(SectorId, PublicReplicaInfo)>>(sectors: &[Sealed]) -> T {
    sectors
        .iter()
        .map(|sector| (sector.id, PublicReplicaInfo::new(sector.commitments.comm_r).unwrap()))
        .collect()
}

fn expect(agent: &Agent, class: &str, jobs: u64, partitions: u64) {
    agent.expect_jobs(class, jobs);
    eventually("the partitions are counted", || agent.partitions_proved() == partitions);
    agent.expect_all_segments_back();
}

macro_rules! proving_tests {
    ($module:ident, $calls:ident, $non_interactive_jobs:literal) => {
        mod $module {
            use super::*;

            fn check_porep(feature: Option<ApiFeature>, jobs: u64, partitions: u64) {
                let (agent, sector) = (start(ProofType::Porep), seal(feature, 7));
                let (config, id) = (&sector.config, sector.id);
                let output = $calls::seal_commit_phase2(
                    config,
                    sector.commit_phase1().unwrap(),
                    PROVER_ID,
                    id,
                )
                .unwrap();
                let proofs::SealPreCommitOutput { comm_r, comm_d } = sector.commitments;
                let verify = |id| {
                    proofs::verify_seal::<Tree>(
                        config,
                        comm_r,
                        comm_d,
                        PROVER_ID,
                        id,
                        TICKET,
                        RANDOMNESS,
                        &output.proof,
                    )
                };
                assert!(verify(id).unwrap());
                assert!(!verify(8.into()).unwrap());
                expect(&agent, "bulk", jobs, partitions);
            }

            #[test]
            fn porep_interactive() {
                check_porep(None, 1, 1);
            }

            #[test]
            fn porep_synthetic() {
                check_porep(Some(ApiFeature::SyntheticPoRep), 1, 1);
            }

            #[test]
            fn porep_non_interactive() {
                check_porep(Some(ApiFeature::NonInteractivePoRep), $non_interactive_jobs, 13);
            }

            #[test]
            fn snap() {
                let (agent, sector) = (start(ProofType::Snap), seal(None, 7));
                let (vanilla, [old, new, data]) = sector.update().unwrap();
                let proof = $calls::generate_empty_sector_update_proof_with_vanilla(
                    &sector.config,
                    vanilla,
                    old,
                    new,
                    data,
                )
                .unwrap();
                assert!(proofs::verify_empty_sector_update_proof::<Tree>(
                    &sector.config,
                    &proof.0,
                    old,
                    new,
                    data
                )
                .unwrap());
                expect(&agent, "bulk", 1, 1);
            }

            #[test]
            fn post_winning() {
                let (agent, sectors) = (start(ProofType::Winning), [seal(None, 7)]);
                let config = Sector::SMALLEST.post_config(ProofType::Winning);
                let vanilla = post_vanilla(&config, &sectors).unwrap();
                let proof = $calls::generate_winning_post_with_vanilla(
                    &config,
                    &RANDOMNESS,
                    PROVER_ID,
                    vanilla,
                )
                .unwrap();
                let replicas: Vec<_> = replicas(&sectors);
                let verify = |randomness| {
                    proofs::verify_winning_post::<Tree>(
                        &config, randomness, &replicas, PROVER_ID, &proof,
                    )
                };
                assert!(verify(&RANDOMNESS).unwrap());
                assert!(!verify(&TICKET).unwrap());
                expect(&agent, "winning_post", 1, 1);
            }

            #[test]
            fn post_window_of_three_partitions() {
                let (agent, sectors) =
                    (start(ProofType::Window), [1, 2, 3, 4, 5].map(|number| seal(None, number)));
                let config = Sector::SMALLEST.post_config(ProofType::Window);
                let vanilla = |sectors| post_vanilla(&config, sectors).unwrap();
                let replicas: BTreeMap<_, _> = replicas(&sectors);
                let verify = |proof: &[u8]| {
                    proofs::verify_window_post::<Tree>(
                        &config,
                        &RANDOMNESS,
                        &replicas,
                        PROVER_ID,
                        proof,
                    )
                };
                let mut proof = $calls::generate_window_post_with_vanilla(
                    &config,
                    &RANDOMNESS,
                    PROVER_ID,
                    vanilla(&sectors),
                )
                .unwrap();
                assert!(verify(&proof).unwrap());

                let middle = $calls::generate_single_window_post_with_vanilla(
                    &config,
                    &RANDOMNESS,
                    PROVER_ID,
                    vanilla(&sectors).drain(2..4).collect(),
                    1,
                );
                proof[192..384].copy_from_slice(&middle.unwrap().0);
                assert!(verify(&proof).unwrap());
                expect(&agent, "window_post", 2, 4);
            }
        }
    };
}

proving_tests!(unmodified, filecoin_proofs, 2);
proving_tests!(streaming, sealant_filecoin, 1);

#[test]
fn porep_of_another_sector_is_refused_before_synthesis() {
    let sector = seal(None, 7);
    let error = sealant_filecoin::seal_commit_phase2(
        &sector.config,
        sector.commit_phase1().unwrap(),
        PROVER_ID,
        8.into(),
    );
    assert!(error.unwrap_err().to_string().contains("is not of SectorId(8)"));
}

#[test]
fn post_and_other_circuits_have_the_published_file_names_and_classes() {
    let Some(folder) = std::env::var_os("SEALANT_TEST_DATA") else {
        // Past the harness's capture, so that it is seen.
        let _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            b"SKIPPED: SEALANT_TEST_DATA is unset\n",
        );
        return;
    };
    let manifest =
        std::fs::read(std::path::Path::new(&folder).join("filecoin/parameters.json")).unwrap();
    let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap();
    for size in ["2KiB", "8MiB", "512MiB", "32GiB", "64GiB"] {
        for (proof_type, class) in [
            (ProofType::Porep, sealant::Priority::Bulk),
            (ProofType::Snap, sealant::Priority::Bulk),
            (ProofType::Window, sealant::Priority::WindowPost),
            (ProofType::Winning, sealant::Priority::WinningPost),
        ] {
            let sector: Sector = size.parse().unwrap();
            let name = blank(proof_type, sector).unwrap().params_name();
            assert_eq!(manifest[&name]["sector_size"], sector.bytes(), "{name}");
            assert_eq!(sealant::Priority::of_file(&name), class, "{name}");
        }
    }
}
