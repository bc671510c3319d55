// Lotus's own node, miner and actors judge the agent's proofs. Start this with ./run test chain.
package chain_test

import (
	"testing"

	"github.com/filecoin-project/go-state-types/exitcode"
	"github.com/filecoin-project/lotus/chain/types"
	"github.com/stretchr/testify/require"

	"sealant/tests/ffi/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// One chain serves all steps, because each needs what the earlier ones have put on it.
func TestLotusTakesTheAgentsProofs(t *testing.T) {
	t.Setenv("SEALANT_BACKEND", "cpu") // A card would end a seal before the test could kill the agent.
	agent := harness.StartAgent(t)
	c := startChain(t)

	c.step("The chain takes blocks")
	c.mine(0)
	agent.RequireJobs("winning_post", c.blocks())

	c.step("It takes a sealed sector, and would have refused a spoilt seal")
	sector := c.pledge()
	seal := c.commit(sector)
	agent.RequireJobs("bulk", 1)
	c.requireRefusedIfSpoilt(seal)

	c.step("It takes the sector's WindowPoSt, and a dispute of that fails")
	deadline := c.proveDeadlineOf(sector, agent)
	agent.RequireJobs("window_post", 1)
	// The chain takes a WindowPoSt on trust. Only a dispute has it verified.
	dispute := c.dispute(deadline)
	require.Equal(t, exitcode.ErrIllegalArgument, dispute.MsgRct.ExitCode, dispute.Error)
	require.Contains(t, dispute.Error, "failed to dispute valid post")

	c.step("It takes the sector's SnapDeals update, and would have refused a spoilt one")
	update := c.update(sector)
	agent.RequireJobs("bulk", 2)
	c.requireRefusedIfSpoilt(update)
	agent.RequireJobs("winning_post", c.blocks())

	c.step("The miner can prove the updated sector, as by `lotus-miner proving compute window-post`")
	posts := must(c.miner.ComputeWindowPoSt(t.Context(), deadline.Index, types.EmptyTSK))(c)
	require.Len(t, posts, 1)
	require.Zero(t, must(posts[0].Partitions[0].Skipped.Count())(c), "skipped sectors")
	agent.RequireJobs("window_post", 2)

	c.step("A sector lands although the agent is killed while it proves the seal")
	sector = c.pledge()
	agent.Await("the seal is being proved", func(s harness.Status) bool { return s.IsProving("bulk") })
	agent.Kill()
	agent.Start()
	c.commit(sector)
	agent.RequireJobs("bulk", 1)

	c.step("With default settings and no agent, a block lands")
	agent.Kill()
	t.Setenv("SEALANT_PROVER_WINDOW", "")
	t.Setenv("SEALANT_PROVER_WINNING", "")
	require.NoError(t, harness.LinkParams("*spacetime*.params"))
	c.mine(0)

	c.step("The chain has taken %d blocks", c.blocks())
}
