// The released version's agent, on the witnesses of Filecoin's own circuits.

package main

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
)

var releasedSteps = []struct{ name, program, gpuMemory string }{
	{"released", "sealantd-released", "auto"},
	{"released22", "sealantd-released", "22GiB"},
	{"released-mixed22", "sealantd-released-mixed", "22GiB"},
}

// writeWitnesses is for an agent that cannot synthesise.
func (c *circuit) writeWitnesses() ([]string, error) {
	folder, err := c.makeRAMFolder(17)
	if err != nil {
		return nil, err
	}
	err = c.do(120, "sealant", "filecoin", "witness", "--type", c.kind, "--vanilla", c.vanilla, "--out", folder)
	return filesIn(folder, "*.witness"), err
}

func (c *circuit) measureReleased(poolMiB int) {
	var witnesses []string
	prove := func() (proveReport, error) {
		file := filepath.Join(c.folder, "released-proof")
		err := c.do(300, "sealant-released", "prove", "--params", c.params, "-r", blindingR, "-s", blindingS, "--output", file, witnesses)
		proof, readErr := os.ReadFile(file)
		return proveReport{Proof: hex.EncodeToString(proof)}, errors.Join(err, readErr)
	}
	for _, step := range releasedSteps {
		c.step(step.name, func() (err error) {
			if witnesses == nil {
				c.endProcesses()
				witnesses, err = c.writeWitnesses()
			}
			if err == nil {
				err = c.startAgent(step.program, c.backend, c.paramsFolder(), poolMiB, "--gpu-memory", step.gpuMemory)
			}
			if err == nil {
				err = c.load(step.name, step.gpuMemory)
			}
			if err != nil {
				return err
			}
			return c.measureRuns(step.name, c.runsUnder(step.gpuMemory), prove)
		})
	}
	for _, file := range witnesses {
		c.report("clean-up", os.Remove(file))
	}
}
