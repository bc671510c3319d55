//! Commit phase 1 as JSON. That of a 32 GiB sector has 38 MB, and the card waits while it is written.

use std::io::{self, Write};

use rayon::prelude::*;
use upstream::seal::{SealCommitPhase1Output, VanillaSealProof};

/// Writes what `serde_json::to_writer` would, with each partition's challenges encoded on all cores.
pub(crate) fn write_json(phase1: &SealCommitPhase1Output, out: &mut impl Write) -> io::Result<()> {
    macro_rules! of_any_size {
        ($($size:ident),*) => {
            match &phase1.vanilla_proofs {
                $(VanillaSealProof::$size(partitions) => {
                    let vanilla_proofs = VanillaSealProof::$size(Vec::new());
                    let outline = SealCommitPhase1Output { vanilla_proofs, ..*phase1 };
                    fill_in(&serde_json::to_string(&outline)?, partitions, out, |json, challenge| {
                        serde_json::to_writer(json, challenge)
                    })
                })*
            }
        };
    }
    of_any_size!(
        StackedDrg2KiBV1,
        StackedDrg8MiBV1,
        StackedDrg512MiBV1,
        StackedDrg32GiBV1,
        StackedDrg64GiBV1
    )
}

/// Puts the partitions in the only empty list of `outline`.
fn fill_in<Challenge: Sync>(
    outline: &str,
    partitions: &[Vec<Challenge>],
    out: &mut impl Write,
    encode: impl Fn(&mut Vec<u8>, &Challenge) -> serde_json::Result<()> + Sync,
) -> io::Result<()> {
    let (head, tail) = outline.split_once("[]").ok_or(io::ErrorKind::InvalidData)?;
    out.write_all(head.as_bytes())?;
    // Kept across partitions, so that their pages are faulted in once.
    let mut texts = Vec::new();
    write_list(partitions, out, |challenges, out| {
        texts.resize(challenges.len(), Vec::new());
        texts.par_iter_mut().zip(challenges).try_for_each(|(text, challenge)| {
            text.clear();
            encode(text, challenge)
        })?;
        write_list(&texts, out, |text, out| out.write_all(text))
    })?;
    out.write_all(tail.as_bytes())
}

fn write_list<Item, Out: Write>(
    items: impl IntoIterator<Item = Item>,
    out: &mut Out,
    mut write_item: impl FnMut(Item, &mut Out) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(b"[")?;
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.write_all(b",")?;
        }
        write_item(item, out)?;
    }
    out.write_all(b"]")
}

#[cfg(test)]
mod tests {
    use upstream::RegisteredSealProof;

    use super::*;

    #[test]
    fn the_text_around_the_challenges_is_serdes() {
        let phase1 = SealCommitPhase1Output {
            registered_proof: RegisteredSealProof::StackedDrg64GiBV1_1,
            vanilla_proofs: VanillaSealProof::StackedDrg64GiBV1(vec![Vec::new(); 3]),
            comm_r: [1; 32],
            comm_d: [2; 32],
            replica_id: [3; 32].into(),
            seed: [4; 32],
            ticket: [5; 32],
        };
        let mut ours = Vec::new();
        write_json(&phase1, &mut ours).unwrap();
        assert_eq!(String::from_utf8(ours).unwrap(), serde_json::to_string(&phase1).unwrap());
    }

    #[test]
    fn partitions_and_challenges_keep_their_order() {
        let (partitions, mut out) = ([vec![10, 2, 3], vec![4, 50]], Vec::new());
        let encode = |text: &mut Vec<u8>, number: &u8| serde_json::to_writer(text, number);
        fill_in(r#"{"a":[],"b":7}"#, &partitions, &mut out, encode).unwrap();
        assert_eq!(out, br#"{"a":[[10,2,3],[4,50]],"b":7}"#);
    }
}
