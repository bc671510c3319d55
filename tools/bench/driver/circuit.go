// One of Filecoin's circuits: its test files, an agent that has them, and timed, judged proofs.

package main

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"os"
	"slices"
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
	Seconds       []float64 // Of gateway-bench.
	PeakMemoryMiB float64   `json:"peak_memory_mib"`
	Proof         string
}

// A circuit has test parameters, and a file of vanilla proofs.
type circuit struct {
	*bench
	kind, size, key string
	vanilla, params string
	preparedFolder  string
	ownFolder       string   // For its parameters, where they are not with the row's others.
	owner           []string // Flags for a PoRep's miner and sector, where they are not gen-vanilla's.
}

func (b *bench) sectorSize() string {
	if b.isFullSize() {
		return "32GiB"
	}
	return "2KiB"
}

func (b *bench) paramsFolder() string { return cmp.Or(b.keep, b.folder+"/params") }

func (c *circuit) paramsFolder() string { return cmp.Or(c.ownFolder, c.bench.paramsFolder()) }

// partitionSectors is how many fill a WindowPoSt's partition.
func partitionSectors(size string) int {
	return cmp.Or(map[string]int{"32GiB": 2349, "64GiB": 2300}[size], 2)
}

func (c *circuit) writeVanilla(sectors int) error {
	return c.do(120, "sealant", "filecoin", "gen-vanilla", "--type", c.kind, "--sector-size", c.size, "--sectors", sectors, "--out", c.vanilla)
}

func (b *bench) fabricate(kind string) (*circuit, error) {
	c := &circuit{bench: b, kind: kind, size: b.sectorSize(), key: b.row.name, vanilla: b.folder + "/" + kind + ".json"}
	return c, c.writeVanilla(partitionSectors(c.size))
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

// load times the agent's loading. With no cap on the card, that is from the page cache.
func (c *circuit) load(step, gpuMemory string) error {
	if gpuMemory == "auto" {
		if _, err := c.readFile(c.params); err != nil {
			return err
		}
	}
	c.recordCached(c.key+"."+step, c.params)
	start := time.Now()
	err := c.do(300, "sealant", "preload", c.params)
	if err == nil {
		c.record(c.key+"."+step+".load_s", time.Since(start).Seconds())
	}
	return err
}

func (b *bench) runsUnder(gpuMemory string) int {
	if gpuMemory == "auto" {
		return b.runs
	}
	return 1
}

func (b *bench) startLoadedAgent(flags []string, poolMiB int, circuits ...*circuit) error {
	err := b.startAgent("sealantd", b.backend, b.paramsFolder(), poolMiB, flags)
	for _, c := range circuits {
		if err == nil {
			err = b.do(300, "sealant", "preload", c.params)
		}
	}
	return err
}

// timedLine leaves r and s to the agent, as Lotus and Curio do.
func (c *circuit) timedLine(flags ...any) []string {
	return line("sealant", "filecoin", "prove", "--json", "--type", c.kind, "--vanilla", c.vanilla,
		"--params-dir", c.paramsFolder(), line(flags...))
}

// proveLine fixes them, so that proofs can be compared.
func (c *circuit) proveLine(flags ...any) []string {
	return c.timedLine("-r", blindingR, "-s", blindingS, line(flags...))
}

// judge hands a proof to Filecoin's own verifier.
func (c *circuit) judge(proof []byte) error {
	file := c.folder + "/" + rand.Text() + ".proof" // Several may be judged at once.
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
		c.record(key+".proofs", verdictAfter(err))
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

// recordVerdict is for a proof whose r and s were the agent's.
func (c *circuit) recordVerdict(key, proofHex string) error {
	err := c.recordProof(key, proofHex, true)
	if err == nil {
		c.record(key+".proofs", "random")
	}
	return err
}

// recordBytes judges a timed run's proof, and makes one more with r and s fixed.
func (c *circuit) recordBytes(key, timedProof string) error {
	if err := c.recordVerdict(key, timedProof); err != nil {
		return err
	}
	report, err := ask[proveReport](c.bench, 300, c.proveLine())
	if err != nil {
		return err
	}
	return c.recordProof(key, report.Proof, true)
}

func (c *circuit) prove() (proveReport, error) { return ask[proveReport](c.bench, 300, c.timedLine()) }

func (c *circuit) measureCommand(step string, runs int) error {
	return c.measureRuns(step, runs, c.prove)
}

func (c *circuit) measureRuns(step string, runs int, prove func() (proveReport, error)) error {
	key := c.key + "." + step
	report, err := c.timeRuns(key, runs, prove)
	if err != nil {
		return err
	}
	return c.recordBytes(key, report.Proof)
}

// timeRuns starts a command anew for each run, and times it from outside.
func (c *circuit) timeRuns(key string, runs int, prove func() (proveReport, error)) (proveReport, error) {
	var report proveReport
	var totals, busy []float64
	var status agentStatus
	for range runs {
		before, beforeErr := c.status()
		start := time.Now()
		var err, afterErr error
		report, err = prove()
		totals = append(totals, time.Since(start).Seconds())
		time.Sleep(300 * time.Millisecond) // The agent publishes its state a few times a second.
		status, afterErr = c.status()
		if err := errors.Join(beforeErr, err, afterErr); err != nil {
			return report, err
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
	return report, nil
}
