package ffi_test

import (
	"bytes"
	"os"
	"slices"
	"testing"

	ffi "github.com/filecoin-project/filecoin-ffi"
	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/go-state-types/proof"
	"github.com/stretchr/testify/require"

	"sealant/tests/ffi/harness"
)

const (
	winning = abi.RegisteredPoStProof_StackedDrgWinning2KiBV1
	window  = abi.RegisteredPoStProof_StackedDrgWindow2KiBV1_1
	// Its challenges depend on a sector's position.
	oldWindow = abi.RegisteredPoStProof_StackedDrgWindow2KiBV1
)

var randomness = abi.PoStRandomness(bytes.Repeat([]byte{9}, 32))

// The sectors of one PoSt. A partition of a WindowPoSt holds two.
type post struct {
	proofType abi.RegisteredPoStProof
	sectors   []ffi.PrivateSectorInfo
}

// Sectors numbered from 11.
func newPost(t *testing.T, proofType abi.RegisteredPoStProof, count int) post {
	p := post{proofType: proofType}
	for i := range count {
		s := preCommit(t, interactive, abi.SectorNumber(11+i))
		p.sectors = append(p.sectors, ffi.PrivateSectorInfo{
			SectorInfo:    proof.SectorInfo{SealProof: s.proofType, SectorNumber: s.number, SealedCID: s.sealed},
			PoStProofType: proofType, CacheDirPath: s.cache, SealedSectorPath: s.replica,
		})
	}
	return p
}

func (p post) private() ffi.SortedPrivateSectorInfo {
	return ffi.NewSortedPrivateSectorInfo(p.sectors...)
}

func (p post) vanilla(t *testing.T) (proofs [][]byte) {
	var numbers []abi.SectorNumber
	for _, s := range p.sectors {
		numbers = append(numbers, s.SectorNumber)
	}
	challenges, err := ffi.GeneratePoStFallbackSectorChallenges(p.proofType, miner, randomness, numbers)
	require.NoError(t, err)
	for _, s := range p.sectors {
		vanilla, err := ffi.GenerateSingleVanillaProof(s, challenges.Challenges[s.SectorNumber])
		require.NoError(t, err)
		proofs = append(proofs, vanilla)
	}
	return proofs
}

// Requires that a call has made a proof which Filecoin's verifier accepts.
func (p post) valid(t *testing.T) func([]proof.PoStProof, error) {
	return func(proofs []proof.PoStProof, err error) {
		t.Helper()
		require.NoError(t, err)
		info := proof.WindowPoStVerifyInfo{Randomness: randomness, Proofs: proofs, Prover: miner}
		for _, s := range p.sectors {
			info.ChallengedSectors = append(info.ChallengedSectors, s.SectorInfo)
		}
		if p.proofType == winning {
			accepted(t)(ffi.VerifyWinningPoSt(proof.WinningPoStVerifyInfo(info)))
		} else {
			accepted(t)(ffi.VerifyWindowPoSt(info))
		}
	}
}

func (p post) fromFiles() ([]proof.PoStProof, error) {
	if p.proofType == winning {
		return ffi.GenerateWinningPoSt(miner, p.private(), randomness)
	}
	proofs, _, err := ffi.GenerateWindowPoSt(miner, p.private(), randomness)
	return proofs, err
}

func TestWinningPoSt(t *testing.T) {
	agent, p := harness.StartAgent(t), newPost(t, winning, 1)
	p.valid(t)(p.fromFiles())
	p.valid(t)(ffi.GenerateWinningPoStWithVanilla(winning, miner, randomness, p.vanilla(t)))
	agent.RequireProved("winning_post", 2, 2)
}

func TestWindowPoSt(t *testing.T) {
	for name, proofType := range map[string]abi.RegisteredPoStProof{"V1_1": window, "V1": oldWindow} {
		t.Run(name, func(t *testing.T) {
			agent, p := harness.StartAgent(t), newPost(t, proofType, 3)
			vanilla := p.vanilla(t)
			p.valid(t)(p.fromFiles())
			p.valid(t)(ffi.GenerateWindowPoStWithVanilla(proofType, miner, randomness, vanilla))

			var partitions []ffi.PartitionProof
			for sectors := range slices.Chunk(vanilla, 2) {
				partition, err := ffi.GenerateSinglePartitionWindowPoStWithVanilla(proofType, miner,
					randomness, sectors, uint(len(partitions)))
				require.NoError(t, err)
				partitions = append(partitions, *partition)
			}
			merged, err := ffi.MergeWindowPoStPartitionProofs(proofType, partitions)
			require.NoError(t, err)
			p.valid(t)([]proof.PoStProof{*merged}, nil)
			agent.RequireProved("window_post", 4, 6)
		})
	}
}

// Sector 12 has lost its data, and sector 14 is not the one on the chain.
func faultyPost(t *testing.T) post {
	p := newPost(t, window, 4)
	require.NoError(t, os.WriteFile(p.sectors[1].SealedSectorPath, make([]byte, sectorBytes), 0o600))
	p.sectors[3].SealedCID = preCommit(t, interactive, 99).sealed
	return p
}

func TestFaultySectorsAreListedAndTheRestIsProved(t *testing.T) {
	agent, p := harness.StartAgent(t), faultyPost(t)
	_, faulty, err := ffi.GenerateWindowPoSt(miner, p.private(), randomness)
	require.ErrorContains(t, err, "faulty sectors")
	require.Equal(t, []abi.SectorNumber{12, 14}, faulty)

	p.sectors = []ffi.PrivateSectorInfo{p.sectors[0], p.sectors[2]}
	p.valid(t)(p.fromFiles())
	agent.RequireProved("window_post", 1, 1)
}

func TestDamagedVanillaProofsAreNamed(t *testing.T) {
	agent, p := harness.StartAgent(t), newPost(t, window, 3)
	vanilla := p.vanilla(t)
	// The first byte of comm_c.
	vanilla[0][len(vanilla[0])-64] ^= 1
	vanilla[2][len(vanilla[2])-64] ^= 1
	_, err := ffi.GenerateWindowPoStWithVanilla(window, miner, randomness, vanilla)
	require.Error(t, err)
	require.Regexp(t, `sealant: vanilla_invalid: .*\b11\b.*\b13\b`, err.Error())
	agent.RequireProved("window_post", 0, 0)
}
