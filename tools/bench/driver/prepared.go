// Filecoin's own circuits with prepared parameters.

package main

import (
	"errors"
	"os"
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
				err = c.startAgent("sealantd", c.backend, c.paramsFolder(), poolMiB, "--cache-dir", folder, "--gpu-memory", step.gpuMemory, "--gpu-additions", step.additions)
			}
			if err == nil {
				err = c.load(step.name, step.gpuMemory)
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

// runPrepare has the agent prepare PoRep's parameters while WinningPoSts arrive, and proves with them.
func runPrepare(b *bench) error {
	winning, winningErr := b.newCircuit("winning")
	c, err := b.newCircuit("porep")
	folder, folderErr := b.makeRAMFolder(preparingGiB)
	if err := errors.Join(winningErr, err, folderErr); err != nil {
		return err
	}
	var expected []byte
	b.step("secrets", func() error {
		file, err := c.writePrepared(folder)
		if err != nil {
			return err
		}
		expected, err = b.call(300, "cksum", file)
		return errors.Join(err, os.Remove(file))
	})
	if err := b.startLoadedAgent(line("--cache-dir", folder), b.poolMiB(6144), winning); err != nil {
		return err
	}
	finished := func() []string { return filesIn(folder, "*.prepared") }

	start := time.Now()
	prepare := line("sealant", "params", "prepare", c.params)
	if err := b.do(60, prepare, "--no-wait"); err != nil {
		return err
	}
	b.step("winning", func() error {
		_, err := b.recordTimes("prepare.winning", winning.proveLine("--count", b.winningRuns, "--pause", "200ms"))
		if finished() != nil {
			return errors.New("preparing ended before the WinningPoSts did")
		}
		return err
	})
	if finished() == nil {
		if err := b.do(86400, prepare); err != nil {
			return err
		}
	}
	b.record("prepare.s", time.Since(start).Seconds())
	if expected != nil {
		found, err := b.call(300, "cksum", finished())
		if err == nil && !slices.Equal(found, expected) {
			err = errors.New("the prepared file differs from the one that the secrets give")
		}
		b.record("prepare-bytes.porep", outcome(err))
		b.report("secrets", err)
	}
	if err := b.do(300, "sealant", "preload", c.params); err != nil {
		return err
	}
	return errors.Join(c.measureCommand("proof", 1), c.requirePrepared())
}
