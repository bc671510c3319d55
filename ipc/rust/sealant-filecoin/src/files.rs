//! The files that hold vanilla proofs.
//!
//! A PoRep's is the JSON that filecoin-ffi returns from commit phase 1, bare or in the wrapper of
//! Lotus's `c1.json`. The other types have no file of their own in Filecoin, so theirs is ours.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{bail, ensure, Context, Result};
use base64::{engine::general_purpose::STANDARD as BASE64, Engine};
use filecoin_proofs::{
    Commitment, MerkleTreeTrait, SealCommitPhase1Output, SectorShapeBase, TreeRHasher,
};
use serde::{de::DeserializeOwned, Deserialize, Serialize};
use serde_json::{json, Value};

use crate::{kind::with_tree, work, ProofType, SealProof, Sector, Work};

const VERSION: u32 = 1;

/// The vanilla proofs of a SnapDeals update or a PoSt.
#[derive(Serialize, Deserialize)]
pub struct Vanilla {
    version: u32,
    #[serde(rename = "type")]
    proof_type: ProofType,
    sector_size: String,
    /// Each in bincode, as filecoin-ffi returns it, then in base64.
    vanilla_proofs: Vec<String>,
    /// 32 bytes each, in hex.
    public: BTreeMap<String, String>,
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn from_base64(text: &str) -> Result<Vec<u8>> {
    BASE64.decode(text.replace(char::is_whitespace, "")).context("its base64 is damaged")
}

fn public_names(proof_type: ProofType) -> &'static [&'static str] {
    match proof_type {
        ProofType::Snap => &["comm_r_old", "comm_r_new", "comm_d_new"],
        _ => &["randomness", "prover_id"],
    }
}

impl Vanilla {
    /// `public` has comm_r_old, comm_r_new and comm_d_new, or a PoSt's randomness and prover id.
    pub fn new(
        proof_type: ProofType,
        sector: Sector,
        proofs: &[impl Serialize],
        public: &[[u8; 32]],
    ) -> Result<Self> {
        let encode = |proof| Ok(BASE64.encode(bincode::serialize(proof)?));
        let public = public_names(proof_type).iter().zip(public);
        Ok(Self {
            version: VERSION,
            proof_type,
            sector_size: sector.to_string(),
            vanilla_proofs: proofs.iter().map(encode).collect::<Result<_>>()?,
            public: public.map(|(name, value)| (name.to_string(), hex(value))).collect(),
        })
    }

    fn public(&self, index: usize) -> Result<Commitment> {
        let name = public_names(self.proof_type)[index];
        let text = self.public.get(name).with_context(|| format!("it lacks public.{name}"))?;
        let digits: Option<Vec<_>> = text.trim().chars().map(|digit| digit.to_digit(16)).collect();
        let digits = digits.filter(|digits| digits.len() == 64);
        let digits = digits.with_context(|| format!("public.{name} is not 32 bytes in hex"))?;
        Ok(std::array::from_fn(|i| (digits[2 * i] * 16 + digits[2 * i + 1]) as u8))
    }

    fn proofs<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let decode = |(i, text): (usize, &String)| {
            bincode::deserialize(&from_base64(text)?)
                .with_context(|| format!("its vanilla proof {i} is damaged"))
        };
        self.vanilla_proofs.iter().enumerate().map(decode).collect()
    }
}

/// The JSON of commit phase 1 as filecoin-ffi writes it.
pub fn c1_json(
    seal_proof: SealProof,
    phase1: &SealCommitPhase1Output<SectorShapeBase>,
) -> Result<Value> {
    let mut json = serde_json::to_value(phase1)?;
    json["registered_proof"] = seal_proof.to_string().into();
    json["vanilla_proofs"] =
        json!({ format!("StackedDrg{}V1", seal_proof.sector): json["vanilla_proofs"].take() });
    Ok(json)
}

/// The wrapper of Lotus's `c1.json`.
pub fn lotus_wrapper(c1: &Value, sector: Sector, sector_number: u64) -> Value {
    json!({ "SectorNum": sector_number, "Phase1Out": BASE64.encode(c1.to_string()), "SectorSize": sector.bytes() })
}

/// Reads and verifies a file of vanilla proofs. An error names the file and the cause.
pub fn read(path: &Path, proof_type: ProofType) -> Result<Box<dyn Work>> {
    let load = || {
        let json = parse(&fs::read(path)?)?;
        let is_c1 = json.get("Phase1Out").or(json.get("registered_proof")).is_some();
        if let Some(version) =
            json["version"].as_u64().filter(|&version| version != u64::from(VERSION))
        {
            bail!("it has version {version}: use a newer sealant-filecoin");
        }
        let found =
            if is_c1 { Ok(ProofType::Porep) } else { ProofType::deserialize(&json["type"]) };
        let found =
            found.ok().context("it holds neither commit-phase-1 output nor vanilla proofs")?;
        ensure!(found == proof_type, "it is for --type {found}, not {proof_type}");
        if found == ProofType::Porep {
            return read_c1(json);
        }
        let vanilla = Vanilla::deserialize(json)?;
        let sector: Sector = vanilla.sector_size.parse()?;
        with_tree!(sector, vanilla_work(&vanilla, sector))
    };
    load().with_context(|| format!("cannot use {}", path.display()))
}

fn parse(bytes: &[u8]) -> Result<Value> {
    let text = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii();
    match text {
        [] => bail!("it is empty"),
        [0, 0, ..] => bail!("it starts with zeros, as an unfinished copy does: copy it again"),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..] => {
            bail!("it is in UTF-16: save it as UTF-8")
        }
        [b'<', ..] => bail!("it is an HTML page, as a failed download leaves: fetch it again"),
        _ => serde_json::from_slice(text).map_err(|error| {
            let cause = if error.is_eof() { "it is cut short" } else { "it is not valid JSON" };
            anyhow::Error::new(error).context(cause)
        }),
    }
}

fn read_c1(mut json: Value) -> Result<Box<dyn Work>> {
    let stated_bytes = json["SectorSize"].as_u64();
    if let Some(wrapped) = json["Phase1Out"].as_str() {
        json = parse(&from_base64(wrapped)?).context("its Phase1Out is unusable")?;
    }
    let seal_proof: SealProof =
        json["registered_proof"].as_str().context("it names no registered_proof")?.parse()?;
    if let Some(bytes) = stated_bytes.filter(|&bytes| bytes != seal_proof.sector.bytes()) {
        bail!("its SectorSize is {bytes}, but its proof is a {seal_proof}");
    }
    let variant = format!("StackedDrg{}V1", seal_proof.sector);
    let proofs = json["vanilla_proofs"].get_mut(&variant).map(Value::take);
    json["vanilla_proofs"] =
        proofs.with_context(|| format!("its vanilla_proofs are not {variant}"))?;
    with_tree!(seal_proof.sector, c1_work(json, seal_proof))
}

fn c1_work<Tree: 'static + MerkleTreeTrait>(
    json: Value,
    seal_proof: SealProof,
) -> Result<Box<dyn Work>> {
    let phase1 = SealCommitPhase1Output::<Tree>::deserialize(json).context("it is damaged")?;
    work::porep(&seal_proof.config(), phase1)
}

fn vanilla_work<Tree: 'static + MerkleTreeTrait<Hasher = TreeRHasher>>(
    vanilla: &Vanilla,
    sector: Sector,
) -> Result<Box<dyn Work>> {
    let (first, second) = (vanilla.public(0)?, vanilla.public(1)?);
    if vanilla.proof_type == ProofType::Snap {
        let config = SealProof::new(sector, None).config();
        return work::snap::<Tree>(&config, vanilla.proofs()?, [first, second, vanilla.public(2)?]);
    }
    work::post::<Tree>(
        &sector.post_config(vanilla.proof_type),
        &first,
        second,
        &vanilla.proofs()?,
        None,
    )
}
