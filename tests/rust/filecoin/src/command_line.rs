//! `sealant-filecoin`, as a user runs it.

use std::{fs, path::Path};

use sealant_filecoin::{
    files,
    sample::{post_vanilla, Sealed},
    ProofType, SealProof, Sector,
};
use serde_json::Value;
use support::agent::{path_from_env, Agent};

use crate::start;

/// The exit status, and the JSON result or the error's text.
fn run(agent: &Agent, line: &str) -> (i32, Value, String) {
    let program = path_from_env("CARGO_TARGET_DIR").join("release/sealant-filecoin");
    let mut command = agent.command(program);
    let output = command
        .current_dir(agent.folder.path())
        .args(line.split(' '))
        .arg("--json")
        .output()
        .unwrap();
    let json = serde_json::from_slice(&output.stdout).unwrap_or_default();
    (output.status.code().unwrap(), json, String::from_utf8(output.stderr).unwrap())
}

#[track_caller]
pub fn succeed(agent: &Agent, line: &str) -> Value {
    let (status, json, errors) = run(agent, line);
    assert_eq!(status, 0, "{errors}");
    json
}

#[track_caller]
fn refuse(agent: &Agent, line: &str, expected: &[&str]) {
    let (status, _, errors) = run(agent, line);
    assert_eq!((status, errors.lines().count()), (2, 1), "{errors}");
    assert!(
        expected.iter().all(|part| errors.contains(part)),
        "{errors:?} lacks one of {expected:?}"
    );
}

#[test]
fn post_from_test_inputs_to_proofs() {
    let mut agent = start(ProofType::Window);
    succeed(&agent, "gen-vanilla --type window --sectors 3 --out window.json");
    let result = succeed(
        &agent,
        "prove --type Window --vanilla window.json --count 3 --concurrency 2 --out proof",
    );
    assert_eq!(fs::read(agent.folder.path().join("proof")).unwrap().len(), 2 * 192);
    assert!(result["synthesis_s"].is_number() && result["proofs_an_hour"].is_number(), "{result}");
    agent.expect_jobs("window_post", 3);

    let verify = "verify --type window --vanilla window.json --proof proof";
    assert_eq!(succeed(&agent, verify)["valid"], true);
    let path = agent.folder.path().join("proof");
    let mut swapped = fs::read(&path).unwrap();
    swapped.rotate_left(192);
    fs::write(path, swapped).unwrap();
    assert_eq!(run(&agent, verify).0, 1);

    refuse(
        &agent,
        "prove --type winning --vanilla window.json",
        &["window.json", "for --type window"],
    );
    refuse(
        &agent,
        "prove --type window --vanilla window.json --params-dir none",
        &["not_found", "none/v28-proof-of"],
    );
    agent.kill();
    assert_eq!(run(&agent, "prove --type window --vanilla window.json").0, 1);
    let counted = succeed(&agent, "prove --type window --vanilla window.json --synth-only");
    let outline = succeed(&agent, "outline --type window --sector-size 2048");
    for name in ["rows", "inputs", "aux", "aux_in_a", "aux_in_b"] {
        assert_eq!(counted[name].as_u64().unwrap(), outline[name]);
    }
}

#[test]
fn post_in_bincode_is_refused_with_what_was_expected_and_no_guess() {
    let agent = Agent::start(&[]);
    let config = Sector::SMALLEST.post_config(ProofType::Window);
    // The sector's number comes first. One starts as UTF-16 does, and the other with zeros.
    for number in [1, 1 << 16] {
        let sector = Sealed::new(SealProof::new(Sector::SMALLEST, None), number).unwrap();
        let bytes = bincode::serialize(&post_vanilla(&config, &[sector]).unwrap()[0]).unwrap();
        fs::write(agent.folder.path().join("raw"), bytes).unwrap();
        let (status, _, errors) = run(&agent, "prove --type window --vanilla raw");
        assert!(status == 2 && errors.contains("expected a JSON object"), "{errors}");
        assert!(!errors.contains("UTF-16") && !errors.contains("unfinished"), "{errors}");
    }
}

#[test]
fn commit_phase_1_files_as_people_save_and_damage_them() {
    let agent = Agent::start(&[]);
    let path = agent.folder.path().join("c1.json");
    let seal_proof = SealProof::new(Sector::SMALLEST, None);
    let bare =
        files::c1_json(seal_proof, &Sealed::new(seal_proof, 1).unwrap().commit_phase1().unwrap())
            .unwrap();
    let wrapped = files::lotus_wrapper(&bare, Sector::SMALLEST, 1);
    let accepts = |path: &Path, text: String| {
        fs::write(path, text).unwrap();
        assert_eq!(files::read(path, ProofType::Porep).unwrap().partitions(), 1);
    };
    accepts(&path, bare.to_string());
    accepts(&path, format!("\u{feff}\r\n {wrapped:#}\r\n\r\n").replace(",\n", ",\r\n"));

    let edited = |json: &Value, pointer: &str, value: Value| {
        let mut json = json.clone();
        *json.pointer_mut(pointer).unwrap() = value;
        json.to_string().into_bytes()
    };
    let text = wrapped.to_string();
    let first_proof = "/vanilla_proofs/StackedDrg2KiBV1/0/0";
    for (bytes, cause) in [
        (Vec::new(), "expected a JSON object"),
        (text.as_bytes()[..text.len() / 2].to_vec(), "EOF while parsing"),
        (text.encode_utf16().flat_map(u16::to_le_bytes).collect(), "in UTF-8"),
        (b"<!DOCTYPE html>".to_vec(), "expected a JSON object"),
        (b"[1]".to_vec(), "neither"),
        (edited(&wrapped, "/Phase1Out", "n*t".into()), "base64"),
        (edited(&wrapped, "/SectorSize", 8.into()), "SectorSize is 8"),
        (edited(&bare, "/registered_proof", "StackedDrg32GiBV1_1".into()), "not StackedDrg32GiBV1"),
        (edited(&bare, "/registered_proof", "New\n".into()), "unknown"),
        (edited(&bare, "/vanilla_proofs", 5.into()), "not StackedDrg2KiBV1"),
        (edited(&bare, "/seed/0", 9.into()), "do not verify"),
        (edited(&bare, "/comm_r", Value::Null), "damaged"),
        (edited(&bare, &format!("{first_proof}/labeling_proofs"), Value::Array(vec![])), "damaged"),
    ] {
        fs::write(&path, bytes).unwrap();
        refuse(&agent, "prove --type porep --c1 c1.json", &["c1.json", cause]);
    }
}
