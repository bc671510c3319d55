package ffi_test

import (
	"bytes"
	"math/rand"
	"os"
	"path/filepath"
	"testing"

	ffi "github.com/filecoin-project/filecoin-ffi"
	"github.com/filecoin-project/go-state-types/abi"
	"github.com/ipfs/go-cid"
	"github.com/stretchr/testify/require"
)

const (
	miner       = abi.ActorID(1000)
	sectorBytes = abi.PaddedPieceSize(2048)
	interactive = abi.RegisteredSealProof_StackedDrg2KiBV1_1
)

var (
	ticket = bytes.Repeat([]byte{5}, 32)
	seed   = bytes.Repeat([]byte{7}, 32)
)

// The files of a sector of 2 KiB.
type sector struct {
	proofType              abi.RegisteredSealProof
	number                 abi.SectorNumber
	staged, replica, cache string
	pieces                 []abi.PieceInfo
	sealed, unsealed       cid.Cid
}

// A sector that holds one piece, which follows from `number`, and is not encoded yet.
func stage(t *testing.T, proofType abi.RegisteredSealProof, number abi.SectorNumber) sector {
	folder := t.TempDir()
	s := sector{proofType: proofType, number: number, cache: t.TempDir(),
		staged: filepath.Join(folder, "staged"), replica: filepath.Join(folder, "replica")}
	data := make([]byte, sectorBytes.Unpadded())
	rand.New(rand.NewSource(int64(number))).Read(data)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "piece"), data, 0o600))
	require.NoError(t, os.WriteFile(s.replica, make([]byte, sectorBytes), 0o600))

	piece, err := os.Open(filepath.Join(folder, "piece"))
	require.NoError(t, err)
	defer piece.Close()
	staged, err := os.Create(s.staged)
	require.NoError(t, err)
	defer staged.Close()
	_, pieceCID, err := ffi.WriteWithoutAlignment(proofType, piece, sectorBytes.Unpadded(), staged)
	require.NoError(t, err)
	s.pieces = []abi.PieceInfo{{Size: sectorBytes, PieceCID: pieceCID}}
	return s
}

func preCommit(t *testing.T, proofType abi.RegisteredSealProof, number abi.SectorNumber) sector {
	s := stage(t, proofType, number)
	phase1, err := ffi.SealPreCommitPhase1(proofType, s.cache, s.staged, s.replica, number, miner, ticket, s.pieces)
	require.NoError(t, err)
	s.sealed, s.unsealed, err = ffi.SealPreCommitPhase2(phase1, s.cache, s.replica)
	require.NoError(t, err)
	return s
}

func (s sector) commitPhase1(t *testing.T) []byte {
	phase1, err := ffi.SealCommitPhase1(s.proofType, s.sealed, s.unsealed, s.cache, s.replica, s.number,
		miner, ticket, seed, s.pieces)
	require.NoError(t, err)
	return phase1
}

// Requires that a verifier has accepted a proof: accepted(t)(ffi.VerifySeal(...)).
func accepted(t *testing.T) func(bool, error) {
	return func(isValid bool, err error) {
		t.Helper()
		require.NoError(t, err)
		require.True(t, isValid, "the verifier refuses the proof")
	}
}
