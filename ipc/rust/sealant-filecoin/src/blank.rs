//! Filecoin's circuits without values: their sizes, and test parameters for them.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{ensure, Context, Result};
use bellpepper_core::Circuit;
use blstrs::{Bls12, Scalar as Fr};
use filecoin_proofs::{parameters, DefaultPieceHasher, MerkleTreeTrait, TreeRHasher};
use rand::{rngs::StdRng, SeedableRng};
use sealant::setup::{write_insecure_params, Outline};
use storage_proofs_core::{
    compound_proof::CompoundProof,
    parameter_cache::{parameter_id, CacheableParameters, SRS_SHARED_KEY_NAME, VERSION},
};
use storage_proofs_porep::stacked::StackedCompound;
use storage_proofs_post::fallback::FallbackPoStCompound;
use storage_proofs_update::EmptySectorUpdateCompound;

use crate::{kind::with_tree, work, ProofType, SealProof, Sector};

/// Where Filecoin's software looks for real parameters unless told otherwise.
const PRODUCTION_FOLDER: &str = "/var/tmp/filecoin-proof-parameters";

/// One circuit.
pub trait Blank {
    /// The name of its `.params` file.
    fn params_name(&self) -> String;

    /// Counts its rows and variables.
    fn outline(&self) -> Result<Outline>;

    /// Writes insecure parameters under the name of the real ones, unless the folder has a file of
    /// that name. Returns the path.
    fn write_test_params(&self, folder: &Path) -> Result<PathBuf>;
}

struct Named<F>(String, F);

impl<C: Circuit<Fr>, F: Fn() -> C> Blank for Named<F> {
    fn params_name(&self) -> String {
        parameter_id(&self.0)
    }

    fn outline(&self) -> Result<Outline> {
        Ok(Outline::of(self.1())?)
    }

    fn write_test_params(&self, folder: &Path) -> Result<PathBuf> {
        let path = folder.join(self.params_name());
        prepare_test_folder(folder).with_context(|| format!("cannot use {}", folder.display()))?;
        if !path.exists() {
            write_insecure_params(&self.1, &path)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(path)
    }
}

/// Makes the folder, with a key that aggregates the 13 partitions of a small non-interactive PoRep.
fn prepare_test_folder(folder: &Path) -> Result<()> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    ensure!(
        real(folder) != real(PRODUCTION_FOLDER.as_ref()),
        "it is Filecoin's own folder, and test parameters have the names of real ones: choose another"
    );
    fs::create_dir_all(folder)?;
    let path = folder.join(format!("v{VERSION}-{SRS_SHARED_KEY_NAME}.srs"));
    if !path.exists() {
        let key = bellperson::groth16::aggregate::setup_fake_srs::<Bls12, _>(
            &mut StdRng::seed_from_u64(1),
            16,
        );
        key.write(&mut File::create(path)?)?;
    }
    Ok(())
}

/// The circuit that proves this type for sectors of this size.
pub fn blank(proof_type: ProofType, sector: Sector) -> Result<Box<dyn Blank>> {
    with_tree!(sector, blank_of_tree(proof_type, sector))
}

fn blank_of_tree<Tree: 'static + MerkleTreeTrait<Hasher = TreeRHasher>>(
    proof_type: ProofType,
    sector: Sector,
) -> Result<Box<dyn Blank>> {
    Ok(match proof_type {
        ProofType::Porep => {
            let config = SealProof::new(sector, None).config();
            let params = parameters::public_params::<Tree>(&config)?;
            let circuit =
                move || StackedCompound::<Tree, DefaultPieceHasher>::blank_circuit(&params);
            Box::new(Named(config.get_cache_identifier::<Tree>()?, circuit))
        }
        ProofType::Snap => {
            let params = storage_proofs_update::PublicParams::from_sector_size(sector.bytes());
            let id = EmptySectorUpdateCompound::<Tree>::cache_identifier(&params);
            Box::new(Named(id, move || EmptySectorUpdateCompound::<Tree>::blank_circuit(&params)))
        }
        ProofType::Window | ProofType::Winning => {
            let config = sector.post_config(proof_type);
            let params = work::post_params::<Tree>(&config)?;
            let circuit = move || FallbackPoStCompound::<Tree>::blank_circuit(&params);
            Box::new(Named(config.get_cache_identifier::<Tree>()?, circuit))
        }
    })
}
