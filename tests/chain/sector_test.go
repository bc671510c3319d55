package chain_test

import (
	"bytes"
	"fmt"
	"math/rand"
	"strings"

	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/go-state-types/builtin"
	"github.com/filecoin-project/go-state-types/dline"
	"github.com/filecoin-project/lotus/api"
	"github.com/filecoin-project/lotus/chain/actors/builtin/miner"
	"github.com/filecoin-project/lotus/chain/actors/policy"
	"github.com/filecoin-project/lotus/chain/types"
	pipeline "github.com/filecoin-project/lotus/storage/pipeline"
	"github.com/filecoin-project/lotus/storage/pipeline/piece"
	"github.com/filecoin-project/lotus/storage/wdpost"
	"github.com/ipfs/go-cid"
	"github.com/stretchr/testify/require"

	"sealant/tests/ffi/harness"
)

// As many as Lotus's miner waits for, before it trusts a message or a seed.
const confidence = pipeline.InteractivePoRepConfidence

// Lets Lotus's sealing pipeline take the sector to a state, and mines where that waits for the chain.
// A step that fails ends the test, although Lotus would try it again.
func (c *chain) drive(sector abi.SectorNumber, goal pipeline.SectorState) (info api.SectorInfo) {
	c.t.Helper()
	ctx := c.t.Context()
	harness.Eventually(c.t, fmt.Sprintf("sector %d is in state %s", sector, goal), func() bool {
		info = must(c.miner.SectorsStatus(ctx, sector, false))(c)
		for _, event := range info.Log {
			if strings.Contains(event.Kind, "Fail") {
				c.t.Fatalf("sector %d: %s: %s", sector, event.Kind, event.Trace)
			}
		}
		switch pipeline.SectorState(info.State) {
		case goal:
			return true
		case pipeline.SubmitPreCommitBatch:
			must(c.miner.SectorPreCommitFlush(ctx))(c)
		case pipeline.SubmitCommitAggregate:
			must(c.miner.SectorCommitFlush(ctx))(c)
		case pipeline.PreCommitBatchWait, pipeline.CommitAggregateWait, pipeline.ReplicaUpdateWait:
			c.mine(confidence)
		case pipeline.WaitSeed:
			// Not a block more, or the PoRep could be over before the test looks again.
			preCommit := must(c.node.StateSectorPreCommitInfo(ctx, c.miner.ActorAddr, sector, types.EmptyTSK))(c)
			if c.head().Height() < preCommit.PreCommitEpoch+policy.GetPreCommitChallengeDelay()+confidence {
				c.mine(confidence)
			}
		}
		return false
	})
	return info
}

func (c *chain) onChain(sector abi.SectorNumber) *miner.SectorOnChainInfo {
	info := must(c.node.StateSectorGetInfo(c.t.Context(), c.miner.ActorAddr, sector, types.EmptyTSK))(c)
	require.NotNil(c.t, info, "sector %d is not on the chain", sector)
	return info
}

// Starts a sector without data, and returns when its PoRep is about to be proved.
func (c *chain) pledge() abi.SectorNumber {
	sector := must(c.miner.PledgeSector(c.t.Context()))(c).Number
	harness.Eventually(c.t, "the miner lists the sector", func() bool {
		_, err := c.miner.SectorsStatus(c.t.Context(), sector, false)
		return err == nil
	})
	c.drive(sector, pipeline.Committing)
	return sector
}

// Gives the message that took the sector's PoRep to the chain.
func (c *chain) commit(sector abi.SectorNumber) cid.Cid {
	info := c.drive(sector, pipeline.Proving)
	require.Equal(c.t, *info.CommR, c.onChain(sector).SealedCID)
	return *info.CommitMsg
}

// Takes the chain through the sector's next deadline, in which the miner sends a WindowPoSt.
func (c *chain) proveDeadlineOf(sector abi.SectorNumber, agent *harness.Agent) *dline.Info {
	ctx, actor := c.t.Context(), c.miner.ActorAddr
	place := must(c.node.StateSectorPartition(ctx, actor, sector, types.EmptyTSK))(c)
	isActive := func() bool {
		partitions := must(c.node.StateMinerPartitions(ctx, actor, place.Deadline, types.EmptyTSK))(c)
		return must(partitions[place.Partition].ActiveSectors.IsSet(uint64(sector)))(c)
	}
	require.False(c.t, isActive(), "the sector has power before its first WindowPoSt")

	now := must(c.node.StateMinerProvingDeadline(ctx, actor, types.EmptyTSK))(c)
	deadline := wdpost.NewDeadlineInfo(now.PeriodStart, place.Deadline, now.CurrentEpoch).NextNotElapsed()
	c.advanceTo(deadline.Open + wdpost.SubmitConfidence)
	agent.Await("the miner sends a WindowPoSt", func(s harness.Status) bool {
		// The miner verifies the proof, and would ask for another without end.
		require.LessOrEqual(c.t, s.Totals.Jobs["window_post"]["ok"], 1, "the miner rejected a WindowPoSt")
		pending := must(c.node.MpoolPending(ctx, types.EmptyTSK))(c)
		return len(pending) > 0 && pending[0].Message.Method == builtin.MethodsMiner.SubmitWindowedPoSt
	})
	c.mine(0)
	c.advanceTo(deadline.Close)
	require.True(c.t, isActive(), "the sector has no power after its deadline")
	return deadline
}

// Fills the sector with data, and gives the message that took the update's proof to the chain.
func (c *chain) update(sector abi.SectorNumber) cid.Cid {
	ctx, old := c.t.Context(), c.onChain(sector)
	require.NoError(c.t, c.miner.SectorMarkForUpgrade(ctx, sector, true))
	c.drive(sector, pipeline.Available)

	size := abi.PaddedPieceSize(must(old.SealProof.SectorSize())(c))
	data := make([]byte, size.Unpadded())
	rand.New(rand.NewSource(1)).Read(data)
	commitment := must(c.miner.ComputeDataCid(ctx, size.Unpadded(), bytes.NewReader(data)))(c).PieceCID
	start := c.head().Height() + builtin.EpochsInDay
	place := must(c.miner.SectorAddPieceToAny(ctx, size.Unpadded(), bytes.NewReader(data), piece.PieceDealInfo{
		DealSchedule:            piece.DealSchedule{StartEpoch: start, EndEpoch: start + builtin.EpochsInYear},
		PieceActivationManifest: &miner.PieceActivationManifest{CID: commitment, Size: size},
	}))(c)
	require.Equal(c.t, sector, place.Sector)

	info := c.drive(sector, pipeline.UpdateActivating)
	updated := c.onChain(sector)
	require.Equal(c.t, &old.SealedCID, updated.SectorKeyCID)
	require.NotEqual(c.t, old.SealedCID, updated.SealedCID)
	return *info.ReplicaUpdateMessage
}
