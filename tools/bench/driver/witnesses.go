// Compares our witnesses with bellperson's, by the digests of all their values.

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"
)

var vectors = []string{"inputs", "aux", "a", "b", "c", "a_aux_density", "b_input_density", "b_aux_density"}

// A witnessCase is a line of digests.txt, which has bellperson's digests after these five columns.
type witnessCase struct {
	kind, size, variant, sectors, partition string
}

// isLarge says whether bellperson takes more than a GiB for it.
func (c witnessCase) isLarge() bool {
	return c.kind != "winning" && (strings.HasSuffix(c.size, "GiB") || (c.kind == "snap" && c.size == "512MiB"))
}

// memoryGiB is what bellperson may take.
func (c witnessCase) memoryGiB() int64 {
	if !c.isLarge() {
		return 2
	}
	return map[string]int64{"porep": 18, "snap": 12, "window": 24}[c.kind]
}

// compare returns bellperson's digests, with an error unless ours are the same.
func (b *bench) compare(c witnessCase, file string) ([]string, error) {
	ours, err := ask[map[string]string](b, 120, "sealant", "filecoin", "digest", "--json", "--type", c.kind, "--vanilla", file, "--partition", c.partition)
	peer, peerErr := ask[struct {
		SynthesisS float64 `json:"synthesis_s"`
		Digests    map[string]string
	}](b, 900, "production-bench", "digest", c.kind, file, c.partition)
	if peerErr != nil {
		return nil, peerErr
	}
	if c.kind == "porep" && c.variant == "interactive" && c.size == b.sectorSize() {
		b.record("production.synthesis.peer.cpu_s", peer.SynthesisS)
	}
	var digests []string
	for _, name := range vectors {
		digests = append(digests, peer.Digests[name])
		if err == nil && (ours[name] == "" || ours[name] != peer.Digests[name]) {
			err = fmt.Errorf("the vector %s differs from bellperson's", name)
		}
	}
	return digests, err
}

// runWitnesses also leaves digests.txt among the results, with the digests that bellperson gave.
func runWitnesses(b *bench) error {
	text, err := os.ReadFile(b.here + "/digests.txt")
	if err != nil {
		return err
	}
	lines := strings.Split(string(text), "\n")
	budget := int64(gib(memoryBytes("MemAvailable")) * 0.85)
	memory, cores := semaphore.NewWeighted(budget), semaphore.NewWeighted(int64(runtime.NumCPU()))
	files := map[witnessCase]func() (string, error){}
	var running sync.WaitGroup
	for i, text := range slices.Clone(lines) {
		words := strings.Fields(text)
		if len(words) < 5 || strings.HasPrefix(text, "#") {
			continue
		}
		c, step := witnessCase{words[0], words[1], words[2], words[3], words[4]}, "small"
		if c.isLarge() {
			step = "large"
		}
		if !b.wants(step) || (c.isLarge() && !b.isFullSize()) {
			continue
		}
		proof := c
		if proof.partition = ""; files[proof] == nil {
			files[proof] = sync.OnceValues(func() (string, error) {
				file := fmt.Sprintf("%s/%d.json", b.folder, i)
				return file, b.do(300, "sealant", "filecoin", "gen-vanilla", "--type", c.kind, "--sector-size", c.size,
					"--variant", c.variant, "--sectors", c.sectors, "--out", file)
			})
		}
		vanilla, need := files[proof], min(budget, c.memoryGiB())
		// Neither call fails, as nothing ends its context.
		_, _ = memory.Acquire(context.Background(), need), cores.Acquire(context.Background(), 1)
		running.Go(func() {
			defer memory.Release(need)
			defer cores.Release(1)
			file, err := vanilla()
			var digests []string
			if err == nil {
				digests, err = b.compare(c, file)
			}
			if digests != nil {
				lines[i] = strings.Join(append(words[:5], digests...), " ")
			}
			name := strings.Join(words[:5], ".")
			b.record("witnesses."+name, outcome(err))
			b.report(name, err)
		})
	}
	running.Wait()
	return os.WriteFile(filepath.Join(b.results, "digests.txt"), []byte(strings.Join(lines, "\n")), 0o666)
}
