package chain_test

import (
	"bytes"
	"slices"

	"github.com/filecoin-project/go-state-types/big"
	"github.com/filecoin-project/go-state-types/builtin"
	miner18 "github.com/filecoin-project/go-state-types/builtin/v18/miner"
	"github.com/filecoin-project/go-state-types/dline"
	"github.com/filecoin-project/go-state-types/exitcode"
	"github.com/filecoin-project/lotus/api"
	"github.com/filecoin-project/lotus/chain/actors"
	"github.com/filecoin-project/lotus/chain/types"
	"github.com/ipfs/go-cid"
	"github.com/stretchr/testify/require"
)

// The proof in a message that commits or updates one sector.
func (c *chain) proofIn(message *types.Message) []byte {
	if message.Method == builtin.MethodsMiner.ProveCommitSectors3 {
		var seal miner18.ProveCommitSectors3Params
		require.NoError(c.t, seal.UnmarshalCBOR(bytes.NewReader(message.Params)))
		return seal.SectorProofs[0]
	}
	var update miner18.ProveReplicaUpdates3Params
	require.NoError(c.t, update.UnmarshalCBOR(bytes.NewReader(message.Params)))
	return update.SectorProofs[0]
}

// Swaps A and C. They are points of one group, so the proof still decodes.
func spoilt(proof []byte) []byte { return slices.Concat(proof[144:], proof[48:144], proof[:48]) }

// Has the actors run a message of the chain again, on the state before it: as it was, and spoilt.
func (c *chain) requireRefusedIfSpoilt(id cid.Cid) {
	ctx := c.t.Context()
	receipt := must(c.node.StateSearchMsg(ctx, types.EmptyTSK, id, api.LookbackNoLimit, false))(c)
	included := c.parent(must(c.node.ChainGetTipSet(ctx, receipt.TipSet))(c))
	message := *must(c.node.ChainGetMessage(ctx, id))(c)
	requireExit := func(code exitcode.ExitCode) {
		result := must(c.node.StateCall(ctx, &message, included.Parents()))(c)
		require.Equal(c.t, code, result.MsgRct.ExitCode, result.Error)
	}
	requireExit(exitcode.Ok)

	proof := c.proofIn(&message)
	require.Len(c.t, proof, proofBytes)
	message.Params = bytes.Replace(message.Params, proof, spoilt(proof), 1)
	requireExit(exitcode.ErrIllegalArgument)
}

// What the actors answer to a stranger who disputes the WindowPoSt of this closed deadline.
func (c *chain) dispute(deadline *dline.Info) *api.InvocResult {
	params, err := actors.SerializeParams(&miner18.DisputeWindowedPoStParams{Deadline: deadline.Index})
	require.NoError(c.t, err)
	return must(c.node.StateCall(c.t.Context(), &types.Message{
		From:   c.node.DefaultKey.Address,
		To:     c.miner.ActorAddr,
		Value:  big.Zero(),
		Method: builtin.MethodsMiner.DisputeWindowedPoSt,
		Params: params,
	}, types.EmptyTSK))(c)
}
