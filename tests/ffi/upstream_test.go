package ffi_test

import (
	"os"
	"os/exec"
	"testing"

	ffi "github.com/filecoin-project/filecoin-ffi"
	"github.com/filecoin-project/go-state-types/abi"
	"github.com/stretchr/testify/require"

	"sealant/tests/ffi/harness"
)

// Upstream's prover keeps the parameters that it has loaded, so its tests get a process of their
// own. In the parent this runs the calling test there, and gives its output.
func withUpstreamParams(t *testing.T) (isChild bool, output string) {
	if os.Getenv("SEALANT_TEST_CHILD") != "" {
		require.NoError(t, harness.LinkParams("*spacetime*.params"))
		return true, ""
	}
	child := exec.Command("/proc/self/exe", "-test.run", "^"+t.Name()+"$")
	child.Env = append(os.Environ(), "SEALANT_TEST_CHILD=1")
	text, err := child.CombinedOutput()
	require.NoError(t, err, "%s", text)
	return false, string(text)
}

func TestByDefaultAPoStFallsBackAndSaysSo(t *testing.T) {
	if isChild, output := withUpstreamParams(t); !isChild {
		require.Regexp(t, `sealant: no_agent: .*This WindowPoSt falls back to upstream's prover`, output)
		return
	}
	harness.AbsentAgent(t)
	t.Setenv("SEALANT_PROVER_WINDOW", "")
	t.Setenv("SEALANT_CONNECT_TIMEOUT", "100ms")
	p := newPost(t, window, 1)
	p.valid(t)(p.fromFiles())
}

func TestUpstreamCanBeChosenAndHasTheSameErrors(t *testing.T) {
	if isChild, output := withUpstreamParams(t); !isChild {
		require.NotContains(t, output, "falls back")
		return
	}
	agent, good, faulty := harness.StartAgent(t), newPost(t, window, 3), faultyPost(t)
	vanilla := good.vanilla(t)
	missing := newPost(t, window, 1)
	require.NoError(t, os.Remove(missing.sectors[0].SealedSectorPath))

	type failure struct {
		text   string
		faulty []abi.SectorNumber
	}
	failures := func(prover string) (all []failure) {
		t.Setenv("SEALANT_PROVER_WINDOW", prover)
		t.Setenv("SEALANT_PROVER_WINNING", prover)
		add := func(_ any, sectors []abi.SectorNumber, err error) {
			require.Error(t, err)
			all = append(all, failure{err.Error(), sectors})
		}
		plain := func(_ any, err error) { add(nil, nil, err) }
		add(ffi.GenerateWindowPoSt(miner, faulty.private(), randomness))
		add(ffi.GenerateWindowPoSt(miner, missing.private(), randomness))
		plain(ffi.GenerateWinningPoSt(miner, good.private(), randomness))
		plain(ffi.GenerateWinningPoStWithVanilla(window, miner, randomness, vanilla[:1]))
		plain(ffi.GenerateWinningPoStWithVanilla(winning, miner, randomness, vanilla))
		plain(ffi.GenerateWindowPoStWithVanilla(winning, miner, randomness, vanilla))
		plain(ffi.GenerateSinglePartitionWindowPoStWithVanilla(window, miner, randomness, vanilla, 0))
		return all
	}
	require.Equal(t, failures("sealant"), failures(" Upstream\r"))

	good.sectors = good.sectors[:1]
	good.valid(t)(good.fromFiles())
	agent.RequireProved("window_post", 0, 0)
}
