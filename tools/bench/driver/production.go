// The rows of Filecoin's own circuits, from vanilla proofs to verified proofs.

package main

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	proofBytes = 192
	// Both provers take these, so that their proofs can be compared.
	blindingR, blindingS = 1234567891011121314, 1514131211109876543
)

// What `sealant filecoin prove` and production-bench print.
type proveReport struct {
	Params        string
	Rows          int64
	Partitions    int
	TotalS        float64   `json:"total_s"`
	LoadS         float64   `json:"load_s"`
	ReadS         float64   `json:"read_and_check_s"`
	SynthesisS    float64   `json:"synthesis_s"`
	CPUS          float64   `json:"cpu_for_a_partition_s"`
	EachS         []float64 `json:"each_s"`
	Seconds       []float64 // Of gateway-bench and api-bench.
	PeakMemoryMiB float64   `json:"peak_memory_mib"`
	Proof         string
}

// A circuit has test parameters, and a file of vanilla proofs.
type circuit struct {
	*bench
	kind, size, key string
	vanilla, params string
	owner           []string // Flags for a PoRep's miner and sector, where they are not gen-vanilla's.
}

func (b *bench) sectorSize() string {
	if b.isFullSize() {
		return "32GiB"
	}
	return "2KiB"
}

func (b *bench) paramsFolder() string { return cmp.Or(b.keep, b.folder+"/params") }

func (b *bench) fabricate(kind string) (*circuit, error) {
	c := &circuit{bench: b, kind: kind, size: b.sectorSize(), key: b.row.name, vanilla: b.folder + "/" + kind + ".json"}
	sectors := 2
	if b.isFullSize() {
		sectors = 2349
	}
	return c, b.do(120, "sealant", "filecoin", "gen-vanilla", "--type", kind, "--sector-size", c.size, "--sectors", sectors, "--out", c.vanilla)
}

func (c *circuit) genParamsLine(flags ...any) []string {
	return line("sealant", "filecoin", "gen-params", "--json", "--type", c.kind, "--sector-size", c.size,
		"--backend", c.backend, "--out", c.paramsFolder(), line(flags...))
}

func (c *circuit) setUp() error {
	report, err := ask[proveReport](c.bench, 1800, c.genParamsLine())
	c.params = report.Params
	return err
}

func (b *bench) newCircuit(kind string) (*circuit, error) {
	c, err := b.fabricate(kind)
	if err != nil {
		return nil, err
	}
	return c, c.setUp()
}

// poolMiB scales a pool down with the sectors.
func (b *bench) poolMiB(atFullSize int) int {
	if b.isFullSize() {
		return atFullSize
	}
	return 512
}

func (b *bench) startLoadedAgent(flags []string, poolMiB int, circuits ...*circuit) error {
	err := b.startAgent("--backend", b.backend, "--params-dir", b.paramsFolder(), "--pool-size", fmt.Sprint(poolMiB, "MiB"), flags)
	for _, c := range circuits {
		if err == nil {
			err = b.do(300, "sealant", "preload", c.params)
		}
	}
	return err
}

func (c *circuit) proveLine(flags ...any) []string {
	return line("sealant", "filecoin", "prove", "--json", "--type", c.kind, "--vanilla", c.vanilla,
		"--params-dir", c.paramsFolder(), "-r", blindingR, "-s", blindingS, line(flags...))
}

// judge hands a proof to Filecoin's own verifier.
func (c *circuit) judge(proof []byte) error {
	file := c.folder + "/proof"
	if err := os.WriteFile(file, proof, 0o666); err != nil {
		return err
	}
	return c.do(120, "env", "FIL_PROOFS_PARAMETER_CACHE="+c.paramsFolder(), "FIL_PROOFS_PARENT_CACHE="+c.folder,
		"sealant-filecoin", "verify", "--type", c.kind, "--vanilla", c.vanilla, "--proof", file, c.owner)
}

// recordProof records a digest for each partition, so that a peer's fewer can be compared.
func (c *circuit) recordProof(key, proofHex string, isWhole bool) error {
	proof, err := hex.DecodeString(proofHex)
	if err == nil && isWhole {
		err = c.judge(proof)
	}
	if err != nil {
		c.record(key+".proofs", "invalid")
		return err
	}
	var digests string
	for partition := range slices.Chunk(proof, proofBytes) {
		digests += shortDigest(partition)[:8]
	}
	c.record(key+".proofs", digests)
	c.record(key+".partitions", len(proof)/proofBytes)
	return nil
}

// measureCommand starts the command anew for each run, and times it from outside.
func (c *circuit) measureCommand(step string, runs int) error {
	key := c.key + "." + step
	var report proveReport
	var totals, busy []float64
	var status agentStatus
	for range runs {
		before, beforeErr := c.status()
		start := time.Now()
		var err, afterErr error
		report, err = ask[proveReport](c.bench, 300, c.proveLine())
		totals = append(totals, time.Since(start).Seconds())
		time.Sleep(300 * time.Millisecond) // The agent publishes its state a few times a second.
		status, afterErr = c.status()
		if err := errors.Join(beforeErr, err, afterErr); err != nil {
			return err
		}
		busy = append(busy, (status.Devices[0].BusyNs-before.Devices[0].BusyNs)/1e9)
	}
	c.progress("    runs: %.3f s, of which proving: %.3f s", totals, busy)
	c.record(key+".s", median(totals))
	c.record(key+".proving_s", median(busy))
	c.record(key+".read_s", report.ReadS)
	c.record(key+".synthesis_s", report.SynthesisS)
	c.record(key+".peak_gib", gib(status.Memory.PeakResidentBytes)+report.PeakMemoryMiB/1024)
	c.record(key+".huge_pages", status.Memory.HugePages)
	c.record(c.key+".srs_gib", gib(fileSize(c.params)))
	return c.recordProof(key, report.Proof, true)
}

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
	return c.underSeals(2, c.proveLine("--count", 100000, "--concurrency", 2), func() error {
		report, err := c.recordTimes(c.key+".winning", winning.proveLine("--count", c.winningRuns, "--pause", "200ms"))
		if err != nil {
			return err
		}
		return winning.recordProof(c.key+".winning", report.Proof, true)
	})
}

func (c *circuit) measureGateway(winning *circuit) error {
	socket, key := c.work+"/gateway.sock", c.key+".gateway"
	gateway, err := c.start("sealant-gateway", "--listen", "unix://"+socket)
	if err != nil {
		return err
	}
	defer c.end(&gateway)
	if err := gateway.await(30, func() bool { return exists(socket) }); err != nil {
		return err
	}
	call := func(of *circuit, flags ...any) []string {
		return line("gateway-bench", "--address", "unix://"+socket, "--type", of.kind, "--vanilla", of.vanilla, line(flags...))
	}
	measure := func(key string, of *circuit, flags ...any) error {
		file := c.folder + "/gateway-proof"
		if _, err := c.recordTimes(key, call(of, flags...), "--output", file); err != nil {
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
	return c.underSeals(11, call(c, "--count", 100000, "--concurrency", 11), func() error {
		return measure(key+".winning", winning, "--count", c.winningRuns, "--pause", "200ms")
	})
}

func (c *circuit) measureAPI() error {
	report, err := c.recordTimes(c.key+".api", "env", "FIL_PROOFS_PARAMETER_CACHE="+c.paramsFolder(), "api-bench", "--c1", c.vanilla, "--runs", c.runs)
	if err == nil {
		c.record(c.key+".api.peak_gib", report.PeakMemoryMiB/1024)
	}
	return err
}

func runProductionPorep(b *bench) error {
	b.measureSynthesis("synthesis", "porep")
	b.measureSynthesis("window", "window")
	ours, pool := b.wants("main", "winning", "gateway", "api"), b.poolMiB(6144)
	others := b.wants("shared24", "shared10", "prepared", "prepared22", "prepared9")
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
			report, err := b.recordTimes(c.key+".main", c.proveLine("--count", b.winningRuns, "--pause", "50ms"))
			if err != nil {
				return err
			}
			return c.recordProof(c.key+".main", report.Proof, true)
		})
	})
}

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
