package ffi_test

import (
	"testing"
	"time"

	ffi "github.com/filecoin-project/filecoin-ffi"
	"github.com/filecoin-project/go-state-types/proof"
	"github.com/stretchr/testify/require"

	"sealant/tests/ffi/harness"
)

// Starts a call, and gives a function that waits for its result.
func inBackground(call func() ([]proof.PoStProof, error)) func() ([]proof.PoStProof, error) {
	var proofs []proof.PoStProof
	done := make(chan error, 1)
	go func() {
		var err error
		proofs, err = call()
		done <- err
	}()
	return func() ([]proof.PoStProof, error) {
		err := <-done
		return proofs, err
	}
}

func TestAPoStWaitsForAnAbsentAgent(t *testing.T) {
	agent, p := harness.AbsentAgent(t), newPost(t, window, 1)
	vanilla := p.vanilla(t)
	result := inBackground(func() ([]proof.PoStProof, error) {
		return ffi.GenerateWindowPoStWithVanilla(window, miner, randomness, vanilla)
	})
	time.Sleep(2 * time.Second)
	agent.Start()
	p.valid(t)(result())
	agent.RequireProved("window_post", 1, 1)
}

func TestASealGivesUpOnAnAbsentAgentAndDoesNotFallBack(t *testing.T) {
	harness.AbsentAgent(t)
	s := preCommit(t, interactive, 8)
	t.Setenv("SEALANT_CONNECT_TIMEOUT", "200ms")
	_, err := ffi.SealCommitPhase2(s.commitPhase1(t), s.number, miner)
	require.ErrorContains(t, err, "sealant: no_agent: ")
	require.ErrorContains(t, err, "waited 200ms")
	require.NotContains(t, err.Error(), "upstream's prover")
}

// Upstream's prover has no parameters here, so both failures come back.
func TestAWinningPoStKeepsItsDeadlineWhateverTheSettings(t *testing.T) {
	harness.AbsentAgent(t)
	t.Setenv("SEALANT_CONNECT_TIMEOUT", "1h")
	t.Setenv("SEALANT_PROVER_WINNING", "a typing mistake")
	_, err := newPost(t, winning, 1).fromFiles()
	require.ErrorContains(t, err, "sealant: no_agent: ")
	require.ErrorContains(t, err, "waited 4s")
	require.ErrorContains(t, err, "then upstream's prover failed")
}

func TestANewAgentProvesOnlyWhatIsLeft(t *testing.T) {
	const partitions = 8
	agent, p := harness.StartAgent(t), newPost(t, window, 2*partitions)
	result := inBackground(p.fromFiles)
	agent.Await("two partitions are proved", func(s harness.Status) bool { return s.Totals.Partitions >= 2 })
	agent.Kill()
	agent.Start()
	p.valid(t)(result())
	require.Less(t, agent.RequireJobs("window_post", 1).Totals.Partitions, partitions)
}
