// Proofs of the public vanilla proofs, judged by Filecoin's verifiers.

package main

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"strings"
)

// proveAndJudge records whether Filecoin's verifier accepts the proof that this command prints.
func (c circuit) proveAndJudge(name string, command []string) error {
	report, err := ask[proveReport](c.bench, 600, command)
	if err == nil {
		err = c.recordProof("public-proof."+name, report.Proof, true)
	}
	c.record("public."+name, outcome(err))
	return err
}

// proveCuriosSector proves a real sector's raw bincode. The verifier gets it wrapped in our file.
func (c circuit) proveCuriosSector() error {
	const name = "window-32GiB.vproof"
	zeros := strings.Repeat("00", 32)
	c.vanilla = c.here + "/data/filecoin/" + name
	command := c.proveLine("--sector-size", c.size, "--randomness", zeros)
	raw, readErr := os.ReadFile(c.vanilla)
	wrapped, err := json.Marshal(map[string]any{
		"version": 1, "type": c.kind, "sector_size": c.size,
		"public":         map[string]string{"randomness": zeros, "prover_id": "e807" + zeros[4:]},
		"vanilla_proofs": []string{base64.StdEncoding.EncodeToString(raw)}})
	c.vanilla = c.folder + "/curio.json"
	if err := errors.Join(readErr, err, os.WriteFile(c.vanilla, wrapped, 0o666)); err != nil {
		return err
	}
	return c.proveAndJudge(name, command)
}

func runPublic(b *bench) error {
	if err := errors.Join(os.MkdirAll(b.paramsFolder(), 0o777), b.startLoadedAgent(nil, 512)); err != nil {
		return err
	}
	for _, file := range []struct {
		name, size    string
		miner, sector int
	}{{"c1-2KiB.json", "2KiB", 1001, 0}, {"damocles-2KiB.json", "2KiB", 1002, 2}, {"c1-8MiB.json", "8MiB", 1001, 0}} {
		c := circuit{bench: b, kind: "porep", size: file.size, vanilla: b.here + "/data/filecoin/" + file.name,
			owner: line("--miner", file.miner, "--sector", file.sector)}
		err := c.setUp()
		if err == nil {
			err = c.proveAndJudge(file.name, c.proveLine())
		}
		b.report(file.name, err)
	}
	return nil
}
