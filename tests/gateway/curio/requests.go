package curio

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"
)

// The fields of SubmitProofRequest.
const (
	RequestID       = 1
	ProofKind       = 2
	SectorSize      = 3
	RegisteredProof = 4
	Priority        = 5
	VanillaProof    = 10
	VanillaProofs   = 11
	SectorNumber    = 20
	MinerID         = 21
	Randomness      = 22
	CommROld        = 30
	CommRNew        = 31
	CommDNew        = 32
)

// The fields of AwaitProofResponse, and the values of its status.
const (
	JobID        = 1
	Status       = 2
	Proof        = 3
	ErrorMessage = 4
	ComputeMs    = 13
	TotalMs      = 14

	Completed = 1
	Failed    = 2
	Cancelled = 3
	Timeout   = 4
)

var (
	sizeNames = []string{"2KiB", "8MiB", "512MiB", "32GiB", "64GiB"}
	sizeBytes = []uint64{2 << 10, 8 << 20, 512 << 20, 32 << 30, 64 << 30}
)

// For each type: its kind, its priority, and the first of the registered proofs that are in use.
var types = map[string]struct{ kind, priority, registered uint64 }{
	"porep":   {1, 2, 5},
	"snap":    {2, 2, 0},
	"window":  {3, 3, 10},
	"winning": {4, 4, 0},
}

// vanillaFile is what `sealant filecoin gen-vanilla` writes: Lotus's c1.json, or Sealant's own file.
type vanillaFile struct {
	SectorNum  uint64
	SectorSize uint64

	SizeName string            `json:"sector_size"`
	Proofs   [][]byte          `json:"vanilla_proofs"`
	Public   map[string]string `json:"public"`
}

// ReadRequest fills a SubmitProofRequest from a file. A PoSt's file names its own miner.
func ReadRequest(proofType, path string, miner uint64) (Message, error) {
	facts, known := types[proofType]
	if !known {
		return nil, fmt.Errorf("%q is not porep, snap, window or winning", proofType)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file vanillaFile
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	size := max(slices.Index(sizeBytes, file.SectorSize), slices.Index(sizeNames, file.SizeName))
	if size < 0 {
		return nil, fmt.Errorf("%s names no sector size", path)
	}
	public := map[string][]byte{}
	for name, text := range file.Public {
		if public[name], err = hex.DecodeString(text); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, name, err)
		}
	}

	request := Message{
		ProofKind:       {facts.kind},
		SectorSize:      {sizeBytes[size]},
		RegisteredProof: {facts.registered + uint64(size)},
		Priority:        {facts.priority},
	}
	for _, proof := range file.Proofs {
		request[VanillaProofs] = append(request[VanillaProofs], proof)
	}
	var id string
	switch proofType {
	case "porep":
		id = fmt.Sprintf("porep-%d-%d", miner, file.SectorNum)
		request[VanillaProof] = []any{data}
		request[SectorNumber] = []any{file.SectorNum}
	case "snap":
		id = fmt.Sprintf("snap-%d-1", miner)
		delete(request, SectorSize)
		request[SectorNumber] = []any{uint64(1)}
		request[CommROld] = []any{public["comm_r_old"]}
		request[CommRNew] = []any{public["comm_r_new"]}
		request[CommDNew] = []any{public["comm_d_new"]}
	default:
		randomness := public["randomness"]
		if len(randomness) != 32 {
			return nil, fmt.Errorf("%s holds no PoSt's randomness", path)
		}
		randomness[31] &= 0x3f
		miner, _ = binary.Uvarint(public["prover_id"])
		id = fmt.Sprintf("winpost-%d-%x", miner, randomness[:8])
		if proofType == "window" {
			id = fmt.Sprintf("wdpost-%d-0-%x", miner, randomness[:8])
		}
		request[Randomness] = []any{randomness}
	}
	request[RequestID] = []any{id}
	request[MinerID] = []any{miner}
	return request, nil
}

// ProveRequest encodes the message of Prove around a SubmitProofRequest.
func ProveRequest(submit Message) []byte { return Message{1: {submit.Encode()}}.Encode() }

// Prove returns the AwaitProofResponse, and an error unless that says the proof is complete.
func (c Client) Prove(ctx context.Context, request []byte) (Message, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	response, err := c.Send(ctx, "Prove", request)
	if err != nil {
		return nil, err
	}
	results, err := response.Messages(1)
	if err != nil || len(results) != 1 {
		return nil, fmt.Errorf("the response has %d results (%v)", len(results), err)
	}
	result := results[0]
	if result.Number(Status) != Completed {
		return result, fmt.Errorf("status %d: %s", result.Number(Status), result.Text(ErrorMessage))
	}
	return result, nil
}
