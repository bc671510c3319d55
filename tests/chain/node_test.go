package chain_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/go-state-types/network"
	"github.com/filecoin-project/lotus/api"
	"github.com/filecoin-project/lotus/api/v1api"
	"github.com/filecoin-project/lotus/build"
	"github.com/filecoin-project/lotus/chain/types"
	"github.com/filecoin-project/lotus/itests/kit"
	"github.com/filecoin-project/lotus/miner"
	"github.com/filecoin-project/lotus/node"
	"github.com/filecoin-project/lotus/node/modules/dtypes"
	"github.com/stretchr/testify/require"

	"sealant/tests/ffi/harness"
)

const (
	// Mainnet's, in this release of Lotus. The kit would take the next one.
	networkVersion = network.Version28
	proofBytes     = 192
)

// A node and its only miner, in this process. A block is mined only when the test asks for one, and
// the epochs between stay empty. So no deadline passes while a proof is made, however slowly.
type chain struct {
	t       *testing.T
	node    kit.TestFullNode
	miner   kit.TestMiner
	started time.Time
	setUpAt abi.ChainEpoch
	refusal atomic.Value // Why the node refused a block.
}

// The node as the miner sees it. The miner would only log that a block was refused.
type watchedNode struct {
	api.FullNode
	refusal *atomic.Value
}

func (n watchedNode) SyncSubmitBlock(ctx context.Context, block *types.BlockMsg) error {
	err := n.FullNode.SyncSubmitBlock(ctx, block)
	if err != nil {
		n.refusal.Store(err.Error())
	}
	return err
}

func startChain(t *testing.T) *chain {
	c := &chain{t: t, started: time.Now()}
	kit.QuietAllLogsExcept()
	t.Setenv("TMPDIR", t.TempDir()) // The kit leaves folders behind.
	t.Setenv("LOTUS_DISABLE_F3_SUBSYSTEM", "1")
	ensemble := kit.NewEnsemble(t, kit.RealProofs(), kit.GenesisNetworkVersion(networkVersion))
	// Lotus would fetch the production parameters, dial mainnet's peers and look up drand's relays.
	build.DisableBuiltinAssets = true
	noDrand := kit.ConstructorOpts(node.Override(new(dtypes.DrandBootstrap), dtypes.DrandBootstrap{}))

	ensemble.FullNode(&c.node, noDrand, kit.DisableLibp2p())
	watched := kit.ConstructorOpts(node.Override(new(v1api.RawFullNodeAPI), watchedNode{&c.node, &c.refusal}))
	// A partition has two sectors, so the first one to be sealed shares this one's WindowPoSt.
	ensemble.Miner(&c.miner, &c.node, watched, kit.WithAllSubsystems(), kit.PresealSectors(1))
	ensemble.Start()
	// Even with real proofs, the kit has WinningPoSts neither made nor verified. That suits only its
	// own first blocks, for whose validation it allows two seconds.
	build.InsecurePoStValidation = false
	c.setUpAt = c.head().Height()
	return c
}

func (c *chain) step(format string, values ...any) {
	c.t.Helper()
	c.t.Logf("%s, epoch %d: %s", time.Since(c.started).Round(time.Second), c.head().Height(),
		fmt.Sprintf(format, values...))
}

// For `must(call())(c)`, which gives the call's value or fails the test.
func must[T any](value T, err error) func(*chain) T {
	return func(c *chain) T {
		c.t.Helper()
		require.NoError(c.t, err)
		return value
	}
}

func (c *chain) head() *types.TipSet { return must(c.node.ChainHead(c.t.Context()))(c) }

func (c *chain) parent(of *types.TipSet) *types.TipSet {
	return must(c.node.ChainGetTipSet(c.t.Context(), of.Parents()))(c)
}

// Counts those after the kit's. A node that verified nothing would take only a placeholder for a proof.
func (c *chain) blocks() (count int) {
	for tipSet := c.head(); tipSet.Height() > c.setUpAt; tipSet = c.parent(tipSet) {
		for _, block := range tipSet.Blocks() {
			require.Len(c.t, block.WinPoStProof[0].ProofBytes, proofBytes)
			count++
		}
	}
	return count
}

// Mines a block after this many empty epochs, and waits until the node has validated it.
func (c *chain) mine(empty abi.ChainEpoch) {
	c.t.Helper()
	type round struct {
		won   bool
		epoch abi.ChainEpoch
		err   error
	}
	var last round
	ended := make(chan round, 1)
	done := func(won bool, epoch abi.ChainEpoch, err error) { ended <- round{won, epoch, err} }
	// Even the only miner loses one election in 150.
	harness.Eventually(c.t, "the miner wins an election", func() bool {
		require.NoError(c.t, c.miner.MineOne(c.t.Context(), miner.MineReq{InjectNulls: empty, Done: done}))
		last, empty = <-ended, 0
		require.NoError(c.t, last.err)
		return last.won
	})
	harness.Eventually(c.t, fmt.Sprint("the node takes the block of epoch ", last.epoch), func() bool {
		require.Nil(c.t, c.refusal.Load(), "the node refused the block")
		return c.head().Height() == last.epoch
	})
}

// A block shows the state that its parent left, so it takes two for the state to reach the epoch.
func (c *chain) advanceTo(epoch abi.ChainEpoch) {
	c.mine(max(0, epoch-c.head().Height()-1))
	c.mine(0)
}
