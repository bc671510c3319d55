//! The `sealant` crate's own calls.

use std::{
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

use bellperson27::{groth16, Circuit};
use blstrs::{Bls12, Scalar as Fr};
use sealant::{
    setup::{write_insecure_params, Outline, Scalars},
    synthesis::Packed,
    witness::{Slices, Vectors, Witness},
    Client, Code, Config, Partition, Proved, Srs,
};
use support::{
    agent::{eventually, Agent},
    circuits::{blinding, Flaw, Sha256, Squares, PARTITIONS},
    hex,
};

use crate::{assert_panics, params, reference_proofs};

fn client(agent: &Agent) -> Client {
    let (runtime_dir, reconnect_timeout) = (Some(agent.runtime_dir()), Duration::from_secs(600));
    Client::new(Config { runtime_dir, reconnect_timeout, ..Config::default() })
}

/// Has the C++ side write parameters and a witness.
pub fn generate(agent: &Agent, shape: &str, log_domain: u32) -> (PathBuf, Vectors) {
    let folder = agent.folder.path();
    let mut command = agent.command("sealant");
    command.args(["gen", "--shape", shape, "--log-domain", &log_domain.to_string(), "--out"]);
    assert!(command.arg(folder).output().unwrap().status.success());
    let witness = Vectors::read(folder.join(format!("{shape}-1.witness"))).unwrap();
    (folder.join(format!("{shape}.params")), witness)
}

fn unblinded<W>(witness: W) -> Partition<W> {
    Partition { witness, r: [0; 4], s: [0; 4] }
}

fn blinded<C>(circuit: impl Fn(u64) -> C) -> Vec<(C, Fr, Fr)> {
    (0..PARTITIONS).map(|i| (circuit(i), blinding(i).0, blinding(i).1)).collect()
}

fn hexes(proved: Proved) -> Vec<String> {
    proved.proofs.iter().map(|proof| hex(&proof.compressed)).collect()
}

#[test]
fn witness_files_of_the_cpp_side_give_proofs_that_it_verifies() {
    let agent = Agent::start(&[]);
    for shape in ["porep", "window-post"] {
        let (params, witness) = generate(&agent, shape, 13);
        let start = Instant::now();
        let srs = Srs::named(format!("{shape}.params"));
        let proved = client(&agent).prove(&srs, [unblinded(witness.slices())]).unwrap();
        let agent_time: Duration = proved.timings.agent.iter().map(|phase| phase.duration).sum();
        assert!(!agent_time.is_zero() && proved.timings.wall() <= start.elapsed());

        let proof = params.with_extension("proof");
        fs::write(&proof, proved.proofs[0].compressed).unwrap();
        let mut verify = agent.command("sealant");
        verify.arg("verify").arg("--vk").arg(&params).arg("--proof").arg(&proof);
        verify.arg("--inputs").arg(params.with_file_name(format!("{shape}-1.inputs")));
        assert!(verify.output().unwrap().status.success());
    }
}

#[test]
fn a_witness_beyond_the_pool_is_refused_and_one_beyond_its_estimate_is_retaken() {
    let mut agent = Agent::start(&["--pool-size", "8MiB"]);
    let (params, witness) = generate(&agent, "porep", 8);
    let (client, srs) = (client(&agent), Srs::open(params).unwrap());

    // The estimate looks where multiples of the golden ratio point, and finds only zeros there.
    let mut rows = vec![[3, 1, 4, 1]; 1 << 17];
    for i in 0..512_u64 {
        rows[(i.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 47) as usize] = [0; 4];
    }
    let large = Slices { a: &rows, b: &rows, c: &rows, ..witness.slices() };
    assert!(large.estimate_bytes(2048) < 1 << 20);
    let error = client.prove(&srs, [unblinded(large)]).unwrap_err();
    assert!(
        error.code() == Code::OUT_OF_MEMORY && error.message().contains("--pool-size"),
        "{error}"
    );
    agent.expect_all_segments_back();

    // Only a witness that has arrived can be found not to fit the SRS.
    agent.restart(&["--pool-size", "32MiB"]);
    assert_eq!(client.prove(&srs, [unblinded(large)]).unwrap_err().code(), Code::SRS_MISMATCH);
    agent.expect_all_segments_back();
}

#[test]
fn streaming_synthesis_gives_the_bytes_of_bellperson() {
    let agent = Agent::start(&[]);
    let client = client(&agent);
    let sha256 =
        client.prove_circuits(&client.load(params("sha256")).unwrap(), blinded(Sha256::new));
    assert_eq!(hexes(sha256.unwrap()), reference_proofs("sha256", "bellperson27"));
    let squares =
        client.prove_circuits(&client.load(params("squares")).unwrap(), blinded(Squares::new));
    assert_eq!(hexes(squares.unwrap()), reference_proofs("squares", "bellperson27"));
}

#[test]
fn a_circuit_that_fails_or_panics_ends_its_job() {
    let agent = Agent::start(&[]);
    let (client, srs) = (client(&agent), Srs::open(params("squares")).unwrap());
    let last_has = |flaw| {
        blinded(|i| Squares { flaw: if i == 2 { flaw } else { Flaw::None }, ..Squares::new(i) })
    };
    let error = client.prove_circuits(&srs, last_has(Flaw::MissingValue)).unwrap_err();
    assert!(error.message().contains("partition 2"), "{error}");
    assert_panics(&["the circuit's own panic"], || {
        client.prove_circuits(&srs, last_has(Flaw::Panic))
    });
    agent.expect_all_segments_back();
}

#[test]
fn a_new_agent_is_given_only_what_is_unproved() {
    let mut agent = Agent::start(&[]);
    let (client, srs) = (client(&agent), Srs::open(params("squares")).unwrap());
    let partitions = [2, 0, 1].into_iter().map(|i| {
        if i == 1 {
            eventually("the first two are proved", || agent.partitions_proved() == 2);
            agent.restart(&["--segment-size", "4MiB"]);
        }
        let [r, s] = <[Fr; 2]>::from(blinding(i)).map(sealant::synthesis::limbs);
        Ok((i as usize, Partition { witness: Packed::synthesize(Squares::new(i)).unwrap(), r, s }))
    });
    let proved = client.prove_as_ready(&srs, 3, partitions).unwrap();
    assert!(proved.timings.client.iter().any(|phase| phase.name == "reconnect"));
    assert_eq!(hexes(proved), reference_proofs("squares", "bellperson27"));
    eventually("the new agent has proved one", || agent.partitions_proved() == 1);
}

fn check_test_setup<C: Circuit<Fr> + Send>(agent: &Agent, name: &str, circuit: fn(u64) -> C) {
    let path = agent.folder.path().join(format!("{name}.params"));
    let Outline { a_aux, b_inputs, b_aux, .. } =
        write_insecure_params(|| circuit(0), &path).unwrap();
    assert_eq!([a_aux, b_inputs, b_aux], Packed::synthesize(circuit(0)).unwrap().density_totals());
    // bellperson's own file has the same sections, and no trailer.
    assert_eq!(fs::metadata(&path).unwrap().len(), fs::metadata(params(name)).unwrap().len() + 68);
    groth16::VerifyingKey::<Bls12>::read(fs::File::open(path.with_extension("vk")).unwrap())
        .unwrap();

    let client = client(agent);
    client.prove_circuits(&client.load(&path).unwrap(), blinded(circuit)).unwrap();
    eventually("it is marked", || agent.status_field("srs")[0]["insecure"] == true);
}

#[test]
fn the_test_setup_makes_parameters_that_prove() {
    let agent = Agent::start(&[]);
    check_test_setup(&agent, "squares", Squares::new);
    check_test_setup(&agent, "sha256", Sha256::new);
}

#[test]
fn sealant_gen_makes_the_same_parameters_from_the_scalars() {
    let agent = Agent::start(&[]);
    let [file, ours, theirs] =
        ["real.scalars", "ours.params", "real.params"].map(|name| agent.folder.path().join(name));
    assert!(Scalars::of(Squares::new(0), 11).is_err());
    let scalars = Scalars::of(Squares::new(0), 10).unwrap();
    scalars.write(&file).unwrap();
    scalars.write_params(&ours).unwrap();
    let mut command = agent.command("sealant");
    command.args(["gen", "--scalars"]).arg(file).arg("--out").arg(agent.folder.path());
    assert!(command.output().unwrap().status.success());
    assert!(fs::read(ours).unwrap() == fs::read(theirs).unwrap());
}
