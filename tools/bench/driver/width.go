// The width rows: each proof type through each interface, at other sizes and on a poorer host.

package main

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

// A survey times proofs with one agent after another.
type survey struct {
	*bench
	poolMiB int
	// What the agent had proved when it was last asked.
	counted struct {
		jobs    int
		seconds float64
	}
	// Of each circuit's untimed first run. It completes a proof that has only the first partition.
	wholeProofs map[*circuit][]byte
	// Judging takes all cores, so it waits until nothing is timed.
	verdicts []func() error
}

func newSurvey(b *bench, poolMiB int) *survey {
	b.reserveHugePages(poolMiB)
	return &survey{bench: b, poolMiB: poolMiB, wholeProofs: map[*circuit][]byte{}}
}

func together(tasks ...func() error) error {
	errs := make([]error, len(tasks))
	var running sync.WaitGroup
	for i, task := range tasks {
		running.Go(func() { errs[i] = task() })
	}
	running.Wait()
	return errors.Join(errs...)
}

func widthKey(kind, size string) string { return "width." + kind + "." + size }

func (s *survey) circuit(kind, size string) *circuit {
	key := widthKey(kind, size)
	return &circuit{bench: s.bench, kind: kind, size: size, key: key, vanilla: s.folder + "/" + key + ".json"}
}

func writeFiles(circuits ...*circuit) error {
	var tasks []func() error
	for _, c := range circuits {
		tasks = append(tasks, c.setUp, func() error { return c.writeVanilla(partitionSectors(c.size)) })
	}
	return together(tasks...)
}

// agentSeconds waits for the agent to show so many more jobs, and returns their time. If it does not,
// something else has proved, as sealant-proofs-api's fall-back would.
func (s *survey) agentSeconds(jobs int) (float64, error) {
	wanted, before := s.counted.jobs+jobs, s.counted.seconds
	err := s.agent.await(10, func() bool {
		status, err := s.status()
		if err == nil {
			s.counted.jobs, s.counted.seconds = status.proved()
		}
		return s.counted.jobs >= wanted
	})
	if s.counted.jobs != wanted {
		err = errors.Join(fmt.Errorf("the agent has proved %d jobs, not %d", s.counted.jobs, wanted), err)
	}
	return s.counted.seconds - before, err
}

func (s *survey) proveUntimed(c *circuit) error {
	calls, err := c.throughCommand(1)
	if err == nil {
		s.wholeProofs[c] = calls.proof
		_, err = s.agentSeconds(1)
	}
	return err
}

// restart leaves an agent that has loaded each circuit and proved it once.
func (s *survey) restart(circuits ...*circuit) error {
	s.counted.jobs, s.counted.seconds = 0, 0
	err := s.startLoadedAgent(nil, s.poolMiB)
	for _, c := range circuits {
		if err == nil {
			err = errors.Join(s.proveUntimed(c), s.do(300, "sealant", "preload", c.params))
		}
	}
	return err
}

func (s *survey) measureThrough(through entrance, c *circuit, key string, runs int) error {
	calls, err := through.call(c, runs)
	if err != nil {
		return err
	}
	whole, jobs := s.wholeProofs[c], runs
	if len(calls.proof) < len(whole) {
		jobs *= (len(whole)/proofBytes-1)/batchPartitions + 1
		calls.proof = append(calls.proof, whole[len(calls.proof):]...)
	}
	inside, err := s.agentSeconds(jobs)
	if err != nil {
		return err
	}
	outside := -inside
	for _, seconds := range calls.seconds {
		outside += seconds
	}
	s.record(key+".s", median(calls.seconds))
	s.record(key+".outside_s", outside/float64(runs))
	s.record(key+".proofs", "unjudged")
	s.verdicts = append(s.verdicts, func() error { return c.recordVerdict(key, hex.EncodeToString(calls.proof)) })
	return nil
}

// measure fills one line of the table. `condition` is empty, or a step's name after a dot.
func (s *survey) measure(c *circuit, condition string, runs int, entrances []entrance) {
	for _, through := range entrances {
		key := c.key + condition + "." + through.name
		s.report(key, s.measureThrough(through, c, key, runs))
	}
}

func (s *survey) judge() {
	s.report("verdicts", together(s.verdicts...))
	s.verdicts = nil
}

func (s *survey) measureTen(c *circuit) error {
	ten := *c
	ten.vanilla = s.folder + "/ten.json"
	err := ten.writeVanilla(10)
	if err == nil && partitionSectors(c.size) < 10 {
		err = s.proveUntimed(&ten)
	}
	if err == nil {
		s.measure(&ten, ".ten", s.runs, s.through)
	}
	return err
}

// measureIdle spends the minute on judging.
func (s *survey) measureIdle(c *circuit) error {
	minute := time.After(time.Minute)
	s.judge()
	select {
	case <-minute:
	case <-s.context.Done():
	}
	s.measure(c, ".idle", 1, s.through[:1])
	return nil
}

func (s *survey) measureOnFourCores(c *circuit) error {
	var first int
	if _, err := fmt.Sscanf(procValue("self/status", "Cpus_allowed_list"), "%d", &first); err != nil {
		return err
	}
	s.launcher = line("env", "SEALANT_NO_AVX512=1", "taskset", "-c", fmt.Sprint(first, "-", first+3))
	defer func() { s.launcher = nil }()
	err := s.restart(c)
	if err == nil {
		s.measure(c, ".four", s.runs, s.through)
	}
	return err
}

// withFiles frees the disk afterwards, as it may hold only one large file.
func (s *survey) withFiles(work func() error, circuits ...*circuit) error {
	err := writeFiles(circuits...)
	if err == nil {
		err = work()
	}
	s.endProcesses()
	s.judge()
	return errors.Join(err, os.RemoveAll(s.folder+"/params"))
}

func (s *survey) measureSizes(circuits ...*circuit) error {
	return s.withFiles(func() error {
		err := s.restart(circuits...)
		for i := 0; err == nil && i < len(circuits); i++ {
			s.measure(circuits[i], "", s.runs, s.through)
		}
		return err
	}, circuits...)
}

func (s *survey) measureConditions(c *circuit) error {
	if s.wants("main", "ten", "idle") {
		if err := s.restart(c); err != nil {
			return err
		}
	}
	if s.wants("main") {
		s.measure(c, "", s.runs, s.through)
	}
	s.step("ten", func() error { return s.measureTen(c) })
	s.step("idle", func() error { return s.measureIdle(c) })
	s.step("four", func() error { return s.measureOnFourCores(c) })
	return nil
}

func runWidthSmall(b *bench) error {
	s := newSurvey(b, 1024)
	var circuits []*circuit
	for _, kind := range []string{"porep", "snap", "window", "winning"} {
		circuits = append(circuits, s.circuit(kind, "2KiB"))
		if b.isFullSize() && kind != "snap" {
			circuits = append(circuits, s.circuit(kind, "512MiB"))
		}
	}
	return s.measureSizes(circuits...)
}

func runWidth(b *bench) error {
	kind := strings.TrimPrefix(b.row.name, "width-")
	s := newSurvey(b, b.poolMiB(map[string]int{"porep": 6144, "snap": 6144, "window": 16896, "winning": 256}[kind]))
	if b.wants("main", "ten", "idle", "four") {
		c := s.circuit(kind, b.sectorSize())
		b.report("main", s.withFiles(func() error { return s.measureConditions(c) }, c))
	}
	for _, size := range []string{"512MiB", "64GiB"} {
		if b.isFullSize() {
			b.step(size, func() error { return s.measureSizes(s.circuit(kind, size)) })
		}
	}
	return nil
}
