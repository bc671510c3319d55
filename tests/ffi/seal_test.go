package ffi_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	ffi "github.com/filecoin-project/filecoin-ffi"
	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/go-state-types/proof"
	"github.com/stretchr/testify/require"

	"sealant/tests/ffi/harness"
)

// What filecoin-ffi's workflows ask of a test.
type checker struct{ *require.Assertions }

func (c checker) AssertEqual(a, b any, why ...any) bool    { c.Equal(a, b, why...); return true }
func (c checker) AssertNoError(err error, why ...any) bool { c.NoError(err, why...); return true }
func (c checker) AssertTrue(holds bool, why ...any) bool   { c.True(holds, why...); return true }
func (c checker) RequireEqual(a, b any, why ...any)        { c.Equal(a, b, why...) }
func (c checker) RequireNoError(err error, why ...any)     { c.NoError(err, why...) }
func (c checker) RequireTrue(holds bool, why ...any)       { c.True(holds, why...) }

func TestWorkflowProofsLifecycle(t *testing.T) {
	agent := harness.StartAgent(t)
	t.Setenv("TMPDIR", t.TempDir())
	ffi.WorkflowProofsLifecycle(checker{require.New(t)})
	agent.RequireProved("winning_post", 1, 2)
	agent.RequireProved("bulk", 1, 2)
}

func (s sector) verifySeal(snark []byte) (bool, error) {
	return ffi.VerifySeal(proof.SealVerifyInfo{
		SealProof: s.proofType, SectorID: abi.SectorID{Miner: miner, Number: s.number},
		Randomness: ticket, InteractiveRandomness: seed,
		SealedCID: s.sealed, UnsealedCID: s.unsealed, Proof: snark,
	})
}

func (s sector) requireSealed(t *testing.T, partitions int) []byte {
	agent := harness.StartAgent(t)
	snark, err := ffi.SealCommitPhase2(s.commitPhase1(t), s.number, miner)
	require.NoError(t, err)
	accepted(t)(s.verifySeal(snark))
	agent.RequireProved("bulk", 1, partitions)
	return snark
}

func TestInteractivePoRep(t *testing.T) {
	require.Len(t, preCommit(t, interactive, 1).requireSealed(t, 1), 192)
}

func TestSyntheticPoRep(t *testing.T) {
	s := preCommit(t, abi.RegisteredSealProof_StackedDrg2KiBV1_1_Feat_SyntheticPoRep, 2)
	require.NoError(t, ffi.GenerateSynthProofs(s.proofType, s.sealed, s.unsealed, s.cache, s.replica,
		s.number, miner, ticket, s.pieces))
	require.NoError(t, ffi.ClearCache(s.cache))
	require.Len(t, s.requireSealed(t, 1), 192)
}

// The verifier takes only an aggregate for this type.
func TestNonInteractivePoRep(t *testing.T) {
	preCommit(t, abi.RegisteredSealProof_StackedDrg2KiBV1_2_Feat_NiPoRep, 3).requireSealed(t, 13)
}

func TestCircuitProofs(t *testing.T) {
	agent, s := harness.StartAgent(t), preCommit(t, interactive, 4)
	snark, err := ffi.SealCommitPhase2CircuitProofs(s.commitPhase1(t), s.number)
	require.NoError(t, err)
	accepted(t)(s.verifySeal(snark))
	agent.RequireProved("bulk", 1, 1)
}

func TestErrorsReachGoWithTheirCodeAndText(t *testing.T) {
	agent, s := harness.StartAgent(t), preCommit(t, interactive, 5)
	phase1 := s.commitPhase1(t)
	for _, prover := range []string{"sealant", "fallback"} {
		t.Setenv("SEALANT_PROVER_POREP", prover)
		_, err := ffi.SealCommitPhase2(phase1, s.number, miner+1)
		require.ErrorContains(t, err, "sealant: vanilla_invalid: ")
		require.ErrorContains(t, err, "replica id")
		require.NotContains(t, err.Error(), "upstream's prover")
	}

	t.Setenv("SEALANT_PROVER_POREP", "sealent")
	_, err := ffi.SealCommitPhase2(phase1, s.number, miner)
	require.ErrorContains(t, err, `sealant: bad_argument: SEALANT_PROVER_POREP is "sealent"`)
	agent.RequireProved("bulk", 0, 0)
}

func TestSnapDeals(t *testing.T) {
	const proofType = abi.RegisteredUpdateProof_StackedDrg2KiBV1
	agent, old, s := harness.StartAgent(t), preCommit(t, interactive, 6), stage(t, interactive, 7)
	sealed, unsealed, err := ffi.SectorUpdate.EncodeInto(proofType, s.replica, s.cache, old.replica,
		old.cache, s.staged, s.pieces)
	require.NoError(t, err)
	requireValid := func(snark []byte, err error) {
		require.NoError(t, err)
		accepted(t)(ffi.SectorUpdate.VerifyUpdateProof(proof.ReplicaUpdateInfo{
			UpdateProofType: proofType, OldSealedSectorCID: old.sealed,
			NewSealedSectorCID: sealed, NewUnsealedSectorCID: unsealed, Proof: snark,
		}))
	}

	vanilla, err := ffi.SectorUpdate.GenerateUpdateVanillaProofs(proofType, old.sealed, sealed, unsealed,
		s.replica, s.cache, old.replica, old.cache)
	require.NoError(t, err)
	_, err = ffi.SectorUpdate.GenerateUpdateProofWithVanilla(proofType, sealed, old.sealed, unsealed, vanilla)
	require.ErrorContains(t, err, "sealant: vanilla_invalid: ")

	requireValid(ffi.SectorUpdate.GenerateUpdateProofWithVanilla(proofType, old.sealed, sealed, unsealed, vanilla))
	requireValid(ffi.SectorUpdate.GenerateUpdateProof(proofType, old.sealed, sealed, unsealed,
		s.replica, s.cache, old.replica, old.cache))
	agent.RequireProved("bulk", 2, 2)
}

func TestTheProgramCarriesTheMarker(t *testing.T) {
	// Put together here, so that this test does not put it in the program itself.
	marker := fmt.Sprintf("%s:proofs-api:19.1.0;", strings.ToUpper("sealant-linked"))
	self, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	require.True(t, bytes.Contains(self, []byte(marker)))
}
