// Filecoin's own circuits with prepared parameters.

package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

// The steps that prove with prepared parameters, and their settings.
var preparedSteps = []struct{ name, gpuMemory, additions string }{
	{"prepared", "auto", "auto"}, {"prepared22", "22GiB", "auto"}, {"prepared9", "9GiB", "auto"}, {"mixed22", "22GiB", "mixed"},
}

// Preparing takes this much before it ends with half of it.
const preparingGiB = 49

func (c *circuit) writePrepared(folder string) (string, error) {
	report, err := ask[struct{ Prepared string }](c.bench, 1800, c.genParamsLine("--prepared", folder))
	return report.Prepared, err
}

func (c *circuit) requirePrepared() error {
	status, err := c.status()
	if err == nil && !slices.ContainsFunc(status.Srs, func(srs srsStatus) bool { return srs.Prepared == "yes" }) {
		return errors.New("the agent did not prove with the prepared parameters")
	}
	return err
}

func (c *circuit) measurePrepared(poolMiB int) {
	var folder string
	for _, step := range preparedSteps {
		c.step(step.name, func() (err error) {
			if folder == "" {
				c.endProcesses()
				if folder, err = c.makeRAMFolder(preparingGiB); err == nil {
					_, err = c.writePrepared(folder)
				}
			}
			if err == nil {
				err = c.startPooledAgent("sealantd", line("--cache-dir", folder, "--gpu-memory", step.gpuMemory, "--gpu-additions", step.additions), poolMiB)
			}
			if err == nil {
				err = c.load(step.name)
			}
			if err != nil {
				return err
			}
			return errors.Join(c.measureCommand(step.name, c.runsUnder(step.gpuMemory)), c.requirePrepared())
		})
	}
	if folder != "" {
		c.endProcesses()
		c.report("clean-up", c.do(60, "find", folder, "-name", "*.prepared", "-delete"))
	}
}

// runPrepare has the agent prepare PoRep's parameters while WinningPoSts arrive, and compares the
// file with the one from the set-up's secrets.
func runPrepare(b *bench) error {
	winning, winningErr := b.newCircuit("winning")
	c, err := b.newCircuit("porep")
	folder, folderErr := b.makeRAMFolder(preparingGiB)
	if err := errors.Join(winningErr, err, folderErr); err != nil {
		return err
	}
	file, err := c.writePrepared(folder)
	if err != nil {
		return err
	}
	expected, err := b.call(300, "cksum", file)
	if err == nil {
		err = errors.Join(b.do(60, "rm", file), b.startLoadedAgent(line("--cache-dir", folder), 256, winning))
	}
	if err != nil {
		return err
	}

	start := time.Now()
	prepare := line("sealant", "params", "prepare", c.params)
	if err := b.do(60, prepare, "--no-wait"); err != nil {
		return err
	}
	b.step("winning", func() error {
		_, err := b.recordTimes("prepare.winning", winning.proveLine("--count", b.winningRuns, "--pause", "200ms"))
		if exists(file) {
			return errors.New("preparing ended before the WinningPoSts did")
		}
		return err
	})
	if !exists(file) {
		if err := b.do(86400, prepare); err != nil {
			return err
		}
	}
	b.record("prepare.s", time.Since(start).Seconds())
	found, err := b.call(300, "cksum", file)
	if err == nil && !slices.Equal(found, expected) {
		err = fmt.Errorf("%s differs from the one that the secrets give", filepath.Base(file))
	}
	b.record("prepare-bytes.porep", outcome(err))
	return err
}
