// The rows of Filecoin's own circuits, from vanilla proofs to verified proofs.

package main

import (
	"encoding/hex"
	"errors"
	"os"
	"slices"
)

// measurePeer proves as many partitions as fit. The peer holds the SRS, and four vectors of 32 bytes
// a row for each partition. 4 GiB are left over.
func (c *circuit) measurePeer(partitions int) error {
	c.releaseHugePages()
	outline, err := ask[proveReport](c.bench, 60, "sealant", "filecoin", "outline", "--json", "--type", c.kind, "--sector-size", c.size)
	if err != nil {
		return err
	}
	if !c.isFullSize() {
		partitions = 1
	}
	fitting := min(partitions, int((memoryBytes("MemAvailable")-fileSize(c.params)-4<<30)/(128*outline.Rows)))
	if fitting < 1 {
		return errors.New("not one partition fits this machine's memory")
	}
	report, err := ask[proveReport](c.bench, 900, "production-bench", "prove", c.kind, c.vanilla, fitting, c.params, blindingR, blindingS)
	if err != nil {
		return err
	}
	key := c.key + ".peer"
	c.record(key+".s", report.TotalS)
	c.record(key+".load_s", report.LoadS)
	c.record(key+".synthesis_s", report.SynthesisS)
	c.record(key+".peak_gib", report.PeakMemoryMiB/1024)
	return c.recordProof(key, report.Proof, false)
}

func (b *bench) measureSynthesis(step, kind string) {
	b.step(step, func() error {
		c, err := b.fabricate(kind)
		if err != nil {
			return err
		}
		report, err := ask[proveReport](b, 300, c.proveLine("--synth-only"))
		if err == nil {
			b.record("production."+step+".cpu_s", report.CPUS)
			b.record("production."+step+".s", report.TotalS/float64(report.Partitions))
		}
		return err
	})
}

// recordTimes takes the times of a program that repeats one job.
func (b *bench) recordTimes(key string, parts ...any) (proveReport, error) {
	report, err := ask[proveReport](b, 600, parts...)
	times := append(report.EachS, report.Seconds...)
	if len(times) == 0 {
		times = []float64{report.TotalS}
	}
	if err == nil {
		b.record(key+".s", median(times))
		b.record(key+".max_s", slices.Max(times))
	}
	return report, err
}

// underSeals measures while the agent has so many jobs of a client that never ends.
func (b *bench) underSeals(jobs int, client []string, measure func() error) (err error) {
	if b.client, err = b.start(client); err != nil {
		return err
	}
	defer b.end(&b.client)
	err = b.client.await(120, func() bool {
		status, err := b.status()
		return err == nil && len(status.Jobs) >= jobs
	})
	if err != nil {
		return err
	}
	return errors.Join(measure(), b.client.checkRunning())
}

func (c *circuit) measureWinning(winning *circuit) error {
	return c.underSeals(2, c.timedLine("--count", 100000, "--concurrency", 2), func() error {
		report, err := c.recordTimes(c.key+".winning", winning.timedLine("--count", c.winningRuns, "--pause", "200ms"))
		if err != nil {
			return err
		}
		return winning.recordVerdict(c.key+".winning", report.Proof)
	})
}

func (c *circuit) measureGateway(winning *circuit) error {
	key := c.key + ".gateway"
	gateway, err := c.startGateway()
	defer c.end(&gateway)
	if err != nil {
		return err
	}
	measure := func(key string, of *circuit, flags ...any) error {
		file := c.folder + "/gateway-proof"
		if _, err := c.recordTimes(key, of.gatewayLine(flags...), "--output", file); err != nil {
			return err
		}
		proof, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		return of.recordProof(key, hex.EncodeToString(proof), true)
	}
	if err := measure(key, c, "--count", c.runs); err != nil {
		return err
	}
	// One more than ten, so that ten are there while a finished one is replaced.
	return c.underSeals(11, c.gatewayLine("--count", 100000, "--concurrency", 11), func() error {
		return measure(key+".winning", winning, "--count", c.winningRuns, "--pause", "200ms")
	})
}

func (c *circuit) measureAPI() error {
	calls, err := c.throughAPI(c.runs)
	if err != nil {
		return err
	}
	c.record(c.key+".api.s", median(calls.seconds))
	c.record(c.key+".api.peak_gib", calls.peakMiB/1024)
	return c.recordVerdict(c.key+".api", hex.EncodeToString(calls.proof))
}

func runProductionPorep(b *bench) error {
	b.measureSynthesis("synthesis", "porep")
	b.measureSynthesis("window", "window")
	ours, pool := b.wants("main", "winning", "gateway", "api"), b.poolMiB(6144)
	others := b.wants("shared24", "shared10", "prepared", "prepared22", "prepared9", "mixed22", "non-interactive")
	if !ours && !others && !b.wants("setup", "peer") {
		return nil
	}
	if ours || others {
		b.reserveHugePages(pool)
	}
	winning, winningErr := b.newCircuit("winning")
	c, err := b.newCircuit("porep")
	if err := errors.Join(winningErr, err); err != nil {
		return err
	}
	if ours {
		if err := b.startLoadedAgent(nil, pool, winning, c); err != nil {
			return err
		}
	}
	b.step("main", func() error { return c.measureCommand("main", b.runs) })
	b.step("api", c.measureAPI)
	b.step("winning", func() error { return c.measureWinning(winning) })
	b.step("gateway", func() error { return c.measureGateway(winning) })
	c.measureSharing(pool)
	c.measurePrepared(pool)
	b.step("peer", func() error { return c.measurePeer(10) })
	return nil
}

// runProduction runs the steps of `ours` with a loaded agent, and then the peer.
func runProduction(b *bench, kind string, poolMiB, partitions int, ours func(*circuit)) error {
	b.reserveHugePages(poolMiB)
	c, err := b.newCircuit(kind)
	if err == nil && b.wants("main", "public") {
		if err = b.startLoadedAgent(nil, poolMiB, c); err == nil {
			ours(c)
		}
	}
	if err == nil {
		c.measureSharing(poolMiB)
		c.measurePrepared(poolMiB)
		b.step("peer", func() error { return c.measurePeer(partitions) })
	}
	return err
}

func runProductionSnap(b *bench) error {
	return runProduction(b, "snap", b.poolMiB(6144), 16, func(c *circuit) {
		b.step("main", func() error { return c.measureCommand("main", b.runs) })
	})
}

func runProductionWindow(b *bench) error {
	return runProduction(b, "window", b.poolMiB(16128), 1, func(c *circuit) {
		b.step("main", func() error { return c.measureCommand("main", b.runs) })
		if b.isFullSize() {
			b.step("public", c.proveCuriosSector)
		}
	})
}

func runProductionWinning(b *bench) error {
	return runProduction(b, "winning", 256, 1, func(c *circuit) {
		b.step("main", func() error {
			report, err := b.recordTimes(c.key+".main", c.timedLine("--count", b.winningRuns, "--pause", "50ms"))
			if err != nil {
				return err
			}
			return c.recordBytes(c.key+".main", report.Proof)
		})
	})
}
