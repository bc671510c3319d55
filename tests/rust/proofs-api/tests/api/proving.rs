//! Each kind of proof, from the agent.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use support::filecoin::{is_valid, seal, start_agent};

use crate::{call, prove_with_agent};

fn check(kind: &str, flags: &str, class: &str) {
    let agent = start_agent(kind);
    seal(&agent, kind, flags);
    prove_with_agent(&mut call(&agent, kind));
    agent.expect_jobs(class, 1);
    assert!(is_valid(&agent, kind));

    // A and C are points of one group, so the proof still decodes.
    let path = agent.folder.path().join("proof");
    let mut proof = std::fs::read(&path).unwrap();
    let (a, rest) = proof.split_at_mut(48);
    a.swap_with_slice(&mut rest[96..144]);
    std::fs::write(path, proof).unwrap();
    assert!(!is_valid(&agent, kind));
}

#[test]
fn porep() {
    check("porep", "", "bulk");
}

#[test]
fn porep_loads_its_verifying_key_while_it_waits() {
    let mut agent = start_agent("porep");
    seal(&agent, "porep", "");
    agent.kill();
    let mut call = call(&agent, "porep");
    call.envs([
        ("SEALANT_PROVER_POREP", "sealant"),
        ("SEALANT_CONNECT_TIMEOUT", "60s"),
        ("RUST_LOG", "trace"),
    ]);
    let mut waiting = call.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(waiting.stderr.take().unwrap()).lines();
    let has_key = log.any(|line| line.unwrap().contains("got verifying key"));
    waiting.kill().unwrap();
    waiting.wait().unwrap();
    assert!(has_key);
}

#[test]
fn snap() {
    check("snap", "", "bulk");
}

#[test]
fn post_window() {
    check("window", "--sectors 3", "window_post");
}

#[test]
fn post_winning() {
    check("winning", "", "winning_post");
}

#[test]
fn post_outlasts_a_mistyped_variable() {
    let agent = start_agent("window");
    seal(&agent, "window", "");
    let said = prove_with_agent(call(&agent, "window").env("SEALANT_CONNECT_TIMEOUT", "soon"));
    assert!(said.contains("SEALANT_CONNECT_TIMEOUT is \"soon\""), "{said}");
    agent.expect_jobs("window_post", 1);
}
