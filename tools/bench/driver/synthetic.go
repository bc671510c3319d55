// The rows of synthetic witnesses, which time the prover alone. The agent and the peer each pin the
// whole SRS, so they never run at the same time.

package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// What c2-bench leaves in result.json.
type c2Result struct {
	LoadS   float64   `json:"load_s"`
	MedianS float64   `json:"median_s"`
	MaxS    float64   `json:"max_s"`
	RunsS   []float64 `json:"runs_s"`
	Proofs  []string
}

func readResult(folder string) (result c2Result, err error) {
	text, err := os.ReadFile(folder + "/result.json")
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal(text, &result)
}

func filesIn(folder, pattern string) []string {
	files, _ := filepath.Glob(filepath.Join(folder, pattern))
	return files
}

func shortDigest(bytes []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(bytes)) }

type synthetic struct {
	*bench
	priority  string
	poolMiB   int
	params    string
	witnesses []string
	job       []string // For c2-bench.
}

func (b *bench) generate(shape, folder string, flags ...any) error {
	// WinningPoSt is small as it is.
	if b.logDomain != 0 && (shape != "winning" || b.logDomain < 19) {
		flags = append(flags, "--log-domain", b.logDomain)
	}
	return b.do(300, "sealant", "gen", "--shape", shape, "--out", folder, "--backend", b.backend, line(flags...))
}

func (b *bench) winningFolder() string { return b.work + "/winning-post" }
func (b *bench) winningParams() string { return b.winningFolder() + "/winning-post.params" }

func (b *bench) needWinningFiles() error {
	if exists(b.winningParams()) {
		return nil
	}
	return b.generate("winning", b.winningFolder(), "--witnesses", 1)
}

// newSynthetic reserves huge pages before the page cache breaks up free memory.
func newSynthetic(b *bench, priority string, poolMiB int) (*synthetic, error) {
	if !b.isFullSize() {
		poolMiB = poolMiB>>(27-b.logDomain)/64*64 + 256
	}
	s := &synthetic{bench: b, priority: priority, poolMiB: poolMiB}
	if b.wants("main", "busy", "winning", "distinct", "cap22", "cap10") {
		b.reserveHugePages(poolMiB)
	} else {
		b.reserveHugePages(0)
	}
	if b.wants("winning") || priority == "winning_post" {
		return s, b.needWinningFiles()
	}
	return s, nil
}

func (s *synthetic) useFiles(paramsFolder, witnessFolder, calls string) {
	s.params, s.witnesses = filesIn(paramsFolder, "*.params")[0], filesIn(witnessFolder, "*.witness")
	s.job = line("--params", s.params, "--calls", calls)
	for _, witness := range s.witnesses[:min(2, len(s.witnesses))] {
		s.job = append(s.job, "--witness", witness)
	}
}

// collect records a run's time, verifies its proofs, and records a digest to compare their bytes by.
func (s *synthetic) collect(key, folder, params string) (c2Result, error) {
	result, err := readResult(folder)
	if err != nil {
		return result, err
	}
	s.record(key+".s", result.MedianS)
	var all []byte
	for _, proof := range filesIn(folder, "proof-*.hex") {
		inputs := folder + "/" + strings.NewReplacer("proof", "inputs", ".hex", ".txt").Replace(filepath.Base(proof))
		text, readErr := os.ReadFile(proof)
		_, _, err := s.output(60, line("sealant", "verify", "--vk", params, "--proof", proof, "--inputs", inputs))
		if err := errors.Join(readErr, err); err != nil {
			s.record(key+".proofs", verdictAfter(err))
			return result, err
		}
		all = append(all, text...)
	}
	s.record(key+".proofs", shortDigest(all))
	return result, nil
}

func (s *synthetic) startPoolAgent(program string, flags ...any) error {
	if s.wants("winning") {
		flags = append(flags, "--preload", s.winningParams())
	}
	return s.startAgent(program, s.backend, s.work, s.poolMiB, flags...)
}

// timeOurs makes the timed runs. Then `clients` go on proving until they are ended.
func (s *synthetic) timeOurs(step string, runs, clients int) (result c2Result, err error) {
	out := s.folder + "/" + step
	s.client, err = s.start("env", "SEALANT_PRIORITY="+s.priority, "c2-bench-drop-in", s.job, "--out", out,
		"--warm-ups", 1, "--runs", runs, "--then-clients", clients)
	if err == nil {
		err = s.client.await(240, func() bool { return exists(out + "/result.json") })
	}
	if err != nil {
		return result, err
	}
	return s.collect(s.row.name+"."+step, out, s.params)
}

func (s *synthetic) measureMain(runs int) error {
	key, clients := s.row.name+".main", 0
	if s.wants("busy") {
		clients = 2
	} else if s.wants("winning") {
		clients = 1
	}
	s.recordCached(key, s.params)
	if err := s.startPoolAgent("sealantd"); err != nil {
		return err
	}
	defer s.end(&s.client)
	result, err := s.timeOurs("main", runs, clients)
	status, statusErr := s.status()
	if err := errors.Join(err, statusErr); err != nil {
		return err
	}
	s.record(key+".load_s", result.LoadS)
	s.record(key+".huge_pages", status.Memory.HugePages)
	s.record(key+".peak_gib", gib(status.Memory.PeakResidentBytes))
	s.record(s.row.name+".srs_gib", gib(fileSize(s.params)))
	s.step("busy", s.measureBusy)
	s.step("winning", func() error { return s.measureWinning("main") })
	return nil
}

// measureBusy does so by the agent's own account, and by the driver's.
func (s *synthetic) measureBusy() error {
	time.Sleep(2 * time.Second)
	before, beforeErr := s.status()
	if s.backend == "cuda" {
		// It runs until it is stopped.
		text, _, _ := s.output(16, line("nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "-lms", 200))
		var sum, count float64
		for sample := range strings.FieldsSeq(string(text)) {
			if percent, err := strconv.ParseFloat(sample, 64); err == nil {
				sum, count = sum+percent, count+1
			}
		}
		if count > 0 {
			s.record(s.row.name+".busy.driver_percent", sum/count)
		}
	} else {
		time.Sleep(3 * time.Second)
	}
	after, afterErr := s.status()
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	s.record(s.row.name+".busy.percent", 100*(after.Devices[0].BusyNs-before.Devices[0].BusyNs)/(after.TakenAtNs-before.TakenAtNs))
	return nil
}

// measureWinning runs while that step's clients keep the agent busy.
func (s *synthetic) measureWinning(step string) error {
	key, out := s.row.name+"."+step+".winning", s.folder+"/"+step+"-winning"
	err := s.do(120, "env", "SEALANT_PRIORITY=winning_post", "c2-bench-drop-in", "--params", s.winningParams(),
		"--witness", filesIn(s.winningFolder(), "*.witness"), "--out", out, "--runs", s.winningRuns, "--pause-ms", 200)
	if err := errors.Join(err, s.client.checkRunning()); err != nil {
		return err
	}
	result, err := s.collect(key, out, s.winningParams())
	if err == nil {
		s.record(key+".max_s", result.MaxS)
	}
	return err
}

func (s *synthetic) measureDistinct() error {
	if s.agent == nil {
		if err := s.startPoolAgent("sealantd", "--preload", s.params); err != nil {
			return err
		}
	}
	for _, witness := range s.witnesses {
		if _, err := s.readFile(witness); err != nil {
			return err
		}
	}
	start := time.Now()
	err := s.do(90, "sealant", "prove", "--params", s.params, s.witnesses)
	if err == nil {
		s.record(s.row.name+".distinct.s", time.Since(start).Seconds())
	}
	return err
}

func (s *synthetic) measureCap(capGiB int) {
	step, clients := fmt.Sprint("cap", capGiB), 0
	if capGiB == 10 && s.wants("winning") {
		clients = 1
	}
	s.step(step, func() error {
		if err := s.startPoolAgent("sealantd", "--gpu-memory", fmt.Sprint(capGiB, "GiB")); err != nil {
			return err
		}
		_, err := s.timeOurs(step, 1, clients)
		status, statusErr := s.status()
		if err := errors.Join(err, statusErr); err != nil {
			return err
		}
		s.record(s.row.name+"."+step+".gpu_gib", gib(status.Devices[0].AllocatedBytes))
		if clients > 0 {
			return s.measureWinning(step)
		}
		return nil
	})
}

// With only the steps winning and cap10, the WinningPoSts are wanted under that cap alone.
func (s *synthetic) measureUncapped(runs int) {
	if s.wants("main", "busy") || (s.wants("winning") && !s.wants("cap10")) {
		s.report("main", s.measureMain(runs))
	}
}

func (s *synthetic) measurePeer(seconds int, flags ...any) {
	s.step("peer", func() error {
		key, out := s.row.name+".peer", s.folder+"/peer"
		s.releaseHugePages()
		if _, err := s.readFile(s.params); err != nil {
			return err
		}
		s.recordCached(key, s.params)
		if err := s.do(seconds, "c2-bench-published", s.job, "--out", out, line(flags...)); err != nil {
			return err
		}
		result, err := s.collect(key, out, s.params)
		s.record(key+".load_s", result.LoadS)
		return err
	})
}

func (s *synthetic) measureDisk() error {
	key, out := s.row.name+".disk", s.folder+"/disk"
	if err := errors.Join(s.startAgent("sealantd", s.backend, s.work, 128), s.dropFromCache(s.params)); err != nil {
		return err
	}
	seconds, readErr := s.readFile(s.params, "iflag=direct")
	loadErr := s.do(120, "c2-bench-drop-in", "--params", s.params, "--out", out)
	result, resultErr := readResult(out)
	status, statusErr := s.status()
	if err := errors.Join(readErr, loadErr, resultErr, statusErr); err != nil {
		return err
	}
	s.record(key+".read_s", seconds)
	s.record(key+".load_s", result.LoadS)
	for _, srs := range status.Srs {
		s.record(key+".method", srs.ReadMethod)
	}
	return nil
}

// newBulk prepares PoRep or SnapDeals. Both real circuits are nearly all SHA-256.
func newBulk(b *bench, witnesses int, calls string) (*synthetic, error) {
	s, err := newSynthetic(b, "bulk", 12288)
	if err == nil {
		err = b.generate(b.row.name, b.folder, "--witnesses", witnesses, "--full-width", "1.5")
	}
	if err == nil {
		s.useFiles(b.folder, b.folder, calls)
	}
	return s, err
}

func runPorep(b *bench) error {
	witnesses := 2
	if b.wants("distinct") {
		witnesses = 10
	}
	s, err := newBulk(b, witnesses, "10")
	if err != nil {
		return err
	}
	s.measureUncapped(b.runs)
	s.step("distinct", s.measureDistinct)
	s.measureCap(22)
	s.measureCap(10)
	s.measurePeer(240, "--warm-ups", 1)
	s.step("disk", s.measureDisk)
	return nil
}

func runSnap(b *bench) error {
	s, err := newBulk(b, 2, "10,6")
	if err != nil {
		return err
	}
	s.measureUncapped(b.runs)
	s.measurePeer(300, "--warm-ups", 1)
	return nil
}

func runWindow(b *bench) error {
	s, err := newSynthetic(b, "window_post", 16384)
	witnessFolder := b.folder
	// The SRS has 57 GiB and the witness 15.
	if err == nil && b.isFullSize() && freeGiB(b.work) < 76 {
		witnessFolder, err = b.makeRAMFolder(17)
	}
	if err != nil {
		return err
	}
	if err := errors.Join(b.generate("window", witnessFolder, "--witnesses", 1, "--no-params"), b.generate("window", b.folder, "--witnesses", 0)); err != nil {
		return err
	}
	s.useFiles(b.folder, witnessFolder, "1")
	s.measureUncapped(b.runs)
	s.measureCap(10)
	s.measurePeer(420, "--consume", 1)
	return nil
}

func runWinning(b *bench) error {
	s, err := newSynthetic(b, "winning_post", 256)
	if err != nil {
		return err
	}
	s.useFiles(b.winningFolder(), b.winningFolder(), "1")
	s.measureUncapped(b.winningRuns)
	s.measurePeer(60, "--warm-ups", 1, "--runs", 3)
	return nil
}
