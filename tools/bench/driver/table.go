// Prints results.tsv, whose lines have a scale, a key and a value, as a Markdown table for each scale.

package main

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// absent stands for a number that was not measured. Arithmetic keeps it, and comparisons fail.
var absent = math.NaN()

var failedProof = regexp.MustCompile("INVALID|DIFFERENT|NOT JUDGED")

type table struct {
	strings.Builder
	isFullSize bool
	values     map[string]string
}

func (t *table) number(key string) float64 {
	value, err := strconv.ParseFloat(t.values[key], 64)
	if err != nil {
		return absent
	}
	return value
}

func show(value float64, unit string) string {
	switch {
	case math.IsNaN(value):
		return ""
	case unit == "s" && value < 1:
		return show(1000*value, "ms")
	case unit == "s" && value < 100:
		return fmt.Sprintf("%.2f s", value)
	case unit == "s" || value < 100:
		return fmt.Sprintf("%.1f %s", value, unit)
	}
	return fmt.Sprintf("%.0f %s", value, unit)
}

// remark puts a value into a format, and is empty without one.
func remark(format, value string) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf(format, value)
}

// line adds one. Targets are for full size, and `margin` is how far inside its target it is.
func (t *table) line(work string, peer, ours float64, unit, target string, margin float64, notes ...string) {
	if math.IsNaN(peer) && math.IsNaN(ours) {
		return
	}
	note := strings.Join(slices.DeleteFunc(notes, func(s string) bool { return s == "" }), "; ")
	ratio, verdict := "", ""
	if times := peer / ours; times < 2 {
		ratio = fmt.Sprintf("%.2f", times)
	} else if times >= 2 {
		ratio = fmt.Sprintf("%.1f", times)
	}
	if t.isFullSize && !math.IsNaN(margin) {
		verdict = "missed"
		if margin >= 0 && !failedProof.MatchString(note) {
			verdict = "met"
		}
	}
	fmt.Fprintf(t, "| %s | %s | %s | %s | %s | %s | %s |\n", work, show(peer, unit), show(ours, unit), ratio, target, verdict, note)
}

// atMost takes two keys, and a limit that may be absent.
func (t *table) atMost(work, peer, ours, unit string, limit float64, notes ...string) {
	t.line(work, t.number(peer), t.number(ours), unit, show(limit, unit), limit-t.number(ours), notes...)
}

func (t *table) faster(work, key, peerKey string, times float64, notes ...string) {
	ours, peer := t.number(key+".s"), t.number(peerKey+".s")
	t.line(work, peer, ours, "s", fmt.Sprint(times, " times as fast"), peer-times*ours, append([]string{t.proofs(key, peerKey)}, notes...)...)
}

// proofs compares two runs' digests. The other's may be of the first partitions only.
func (t *table) proofs(key, otherKey string) string {
	ours, other := t.values[key+".proofs"], t.values[otherKey+".proofs"]
	switch {
	case ours == "invalid" || other == "invalid":
		return "INVALID proof"
	case ours == "unjudged":
		return "NOT JUDGED"
	case ours == "":
		return ""
	case other == "" || other == "random" || other == "unjudged" || ours == "random":
		return "verified"
	case strings.HasPrefix(ours, other):
		return "verified, same bytes"
	}
	return "DIFFERENT bytes"
}

func (t *table) pages(row string) string {
	return map[string]string{"true": "huge pages", "false": "small pages"}[t.values[row+".main.huge_pages"]]
}

func (t *table) slowestWinning(during, key, sameProofsAs string, limit float64) {
	t.atMost("Slowest WinningPoSt "+during, "", key+".max_s", "s", limit, t.proofs(key, sameProofsAs), remark("median %s", show(t.number(key+".s"), "s")))
}

// outcomes sums up the checks whose keys start with `prefix`.
func (t *table) outcomes(work, prefix string) {
	var failed []string
	count := 0
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		if name, found := strings.CutPrefix(key, prefix); found {
			if count++; t.values[key] != "passed" {
				failed = append(failed, name)
			}
		}
	}
	if count > 0 {
		fmt.Fprintf(t, "| %s | | %d of %d | | all | | %s |\n", work, count-len(failed), count, remark("FAILED: %s", strings.Join(failed, ", ")))
	}
}

// endToEnd compares the time for all partitions with the peer's for as many as fit.
func (t *table) endToEnd(work, row string, limit float64) {
	ours, peer := row+".main", row+".peer"
	t.atMost(work, peer+".s", ours+".s", "s", limit, t.proofs(ours, peer),
		remark("proving %s", show(t.number(ours+".proving_s"), "s")), t.pages(row),
		remark("the peer on %s of "+t.values[ours+".partitions"]+" partitions", t.values[peer+".partitions"]))
	if t.number(ours+".partitions") > t.number(peer+".partitions") {
		each := func(key string) float64 { return t.number(key+".s") / t.number(key+".partitions") }
		t.line("The same for each partition", each(peer), each(ours), "s", "", absent)
	}
}

func (t *table) production() {
	command := t.number("production.main.s")
	t.endToEnd("PoRep, from commit phase 1", "production", math.Min(8.8, t.number("production.main.proving_s")+1))
	t.atMost("The same through the gateway", "", "production.gateway.s", "s", command+0.5, t.proofs("production.gateway", ""))
	t.atMost("The same through `seal_commit_phase2`", "", "production.api.s", "s", command+1.5, t.proofs("production.api", ""))
	t.atMost("That caller's peak memory", "", "production.api.peak_gib", "GiB", 1)
	t.endToEnd("SnapDeals, from vanilla proofs", "production-snap", t.number("production-snap.main.proving_s")+1)
	t.endToEnd("WindowPoSt, from vanilla proofs", "production-window", 2.9)
	t.endToEnd("WinningPoSt, from vanilla proofs", "production-winning", 0.03)
	t.slowestWinning("under a seal", "production.winning", "production-winning.main", 0.25)
	t.slowestWinning("through the gateway, behind ten seals", "production.gateway.winning", "", 0.09)
	t.atMost("Synthesis of a PoRep partition, in core time", "production.synthesis.peer.cpu_s", "production.synthesis.cpu_s", "s", 1)
	t.atMost("Synthesis of a WindowPoSt partition, on all cores", "production-window.peer.synthesis_s", "production.window.s", "s", absent)
	srs := t.number("production.srs_gib")
	t.atMost("Host memory for PoRep, client and agent", "production.peer.peak_gib", "production.main.peak_gib", "GiB", srs+8, remark("the SRS has %s", show(srs, "GiB")))
	const whole = "production.non-interactive"
	t.atMost("Non-interactive PoRep, prepared", "", whole+".s", "s", absent, t.proofs(whole, ""),
		remark("%s partitions", t.values[whole+".partitions"]), remark("from %s MB", t.values[whole+".input_mb"]))
	t.atMost("Host memory for that, client and agent", "", whole+".peak_gib", "GiB", absent)
	t.outcomes("Proofs beside other programs on a smaller card", "sharing.")
	t.outcomes("Witnesses equal to bellperson's", "witnesses.")
	t.outcomes("Public vanilla proofs, accepted by Filecoin's verifiers", "public.")
}

func (t *table) prepared() {
	for _, row := range []struct {
		work, key string
		limit     float64
	}{
		{"PoRep, prepared", "production.prepared", 4.3},
		{"The same in 22 GiB", "production.prepared22", absent},
		{"The same with mixed additions and no FP64", "production.mixed22", 6.8},
		{"PoRep, prepared, in 9 GiB", "production.prepared9", absent},
		{"SnapDeals, prepared", "production-snap.prepared", 5},
		{"WindowPoSt, prepared", "production-window.prepared", absent},
	} {
		circuit, _, _ := strings.Cut(row.key, ".")
		t.atMost(row.work, "", row.key+".s", "s", row.limit, t.proofs(row.key, circuit+".main"),
			remark("proving %s", show(t.number(row.key+".proving_s"), "s")))
	}
	t.atMost("Loading PoRep's prepared parameters", "", "production.prepared.load_s", "s", absent,
		remark("the original %s%% cached", t.values["production.prepared.cached_percent"]))
	t.atMost("Preparing PoRep's parameters", "", "prepare.s", "s", absent, t.proofs("prepare.proof", "production.main"),
		remark("the agent's peak %s", show(t.number("prepare.peak_gib"), "GiB")))
	t.slowestWinning("while that runs"+remark(", of %s", t.values["prepare.winning.count"]), "prepare.winning", "", t.number("production.winning.max_s"))
	t.outcomes("Prepared files equal to those from the secrets", "prepare-bytes.")
}

func (t *table) memory() {
	for _, row := range [][2]string{{"C2", "memory"}, {"SnapDeals", "memory-snap"}, {"WindowPoSt", "memory-window"}} {
		key := row[1] + ".all"
		t.atMost("T: "+row[0]+", all parameters in RAM, 22 GiB of the card", "", key+".s", "s", absent, t.proofs(key, ""),
			remark("in %s", show(t.number(key+".peak_gib"), "GiB")))
	}
	peak := absent
	streamed := func(work, row, step string, limit float64, notes ...string) {
		key := row + "." + step
		used := t.number(key + ".peak_gib")
		if !math.IsNaN(used) && !(used <= peak) {
			peak = used
		}
		t.atMost(work, "", key+".s", "s", limit, append([]string{t.proofs(key, row+".all"), remark("in %s", show(used, "GiB")),
			remark("%s from the device", show(t.number(key+".device_gib"), "GiB")),
			remark("%s waiting for the disk", show(t.number(key+".disk_wait_s"), "s"))}, notes...)...)
	}
	onDisk := func(work, row, step, diskKey string, times float64) {
		disk := t.number(row + diskKey)
		streamed(work, row, step, times*math.Max(t.number(row+".all.s"), disk), "D is "+show(disk, "s"),
			remark("the disk reads %s", show(t.number(row+".disk_gb_s"), "GB/s")))
	}
	all := t.number("memory.all.s")
	onDisk("One C2 in 24 GiB, from the disk", "memory", "one", ".d_s", 1.2)
	onDisk("One SnapDeals, likewise", "memory-snap", "one", ".d_s", 1.2)
	streamed("Six C2s at once, over six", "memory", "six", 1.15*all, "the target is for a disk of 1.5 GB/s")
	onDisk("A WindowPoSt between two C2s", "memory-window", "between", ".d_s", 1.3)
	streamed("The C2 after it", "memory-window", "after", absent)
	t.slowestWinning("meanwhile, behind six C2s", "memory.six.winning", "", 0.15)
	streamed("C2 with no settings, from the page cache", "memory", "cached", 1.1*all)
	streamed("The same, with the whole card", "memory", "card", absent)
	streamed("With prepared parameters too", "memory", "prepared", absent)
	streamed("Prepared, in 22 GiB of the card, with mixed additions and no FP64", "memory", "mixed22", absent)
	onDisk("The first C2 after a start, from the disk", "memory", "cold", ".read_s", 1.2)
	t.line("Peak memory in those rows, agent and client", absent, peak, "GiB", "25.0 GiB", 25-peak)
	t.outcomes("Proofs beside a neighbour that takes 2 GiB/s", "neighbour.")
}

func (t *table) synthetic() {
	t.faster("Synthetic PoRep, 10 partitions, through the drop-in", "porep.main", "porep.peer", 5, t.pages("porep"))
	for _, capped := range []struct{ gib, limit float64 }{{22, 11}, {10, 14}} {
		key := fmt.Sprint("porep.cap", capped.gib)
		t.atMost(fmt.Sprint("The same under a GPU memory cap of ", capped.gib, " GiB"), "", key+".s", "s", capped.limit,
			t.proofs(key, "porep.main"), remark("%s GiB allocated", t.values[key+".gpu_gib"]))
	}
	t.atMost("Ten different packed witnesses, `sealant prove`", "", "porep.distinct.s", "s", absent)
	t.faster("Synthetic SnapDeals, 16 partitions as 10 + 6", "snap.main", "snap.peer", 4, t.pages("snap"))
	t.atMost("Synthetic WindowPoSt, 1 partition", "window.peer.s", "window.main.s", "s", 5, t.proofs("window.main", "window.peer"), t.pages("window"))
	t.atMost("Synthetic WinningPoSt", "winning.peer.s", "winning.main.s", "s", 0.075, t.proofs("winning.main", "winning.peer"))
	for _, load := range [][2]string{{"porep", "PoRep"}, {"window", "WindowPoSt"}} {
		t.slowestWinning("during "+load[1], load[0]+".main.winning", "winning.main", 0.5)
		t.slowestWinning("during "+load[1]+" under the 10 GiB cap", load[0]+".cap10.winning", "winning.main", 0.5)
	}
	t.atMost("NTT, beside sppark", "kernels.peer.ntt_ms", "kernels.main.ntt_ms", "ms", 24)
	t.atMost("G1 MSM, random scalars, beside sppark", "kernels.peer.msm_g1_ms", "kernels.main.msm_g1_ms", "ms", 370)
	for _, skew := range [][2]string{{"repeated", "one repeated full-width value"}, {"ones", "ones"}} {
		t.atMost("A partition of "+skew[1], "", "kernels.skew.witness_"+skew[0]+"_ms", "ms",
			t.number("kernels.skew.witness_random_ms"), "verified; the target is the time for random values")
	}
	t.atMost("PoRep SRS ready, from the page cache", "porep.peer.load_s", "porep.main.load_s", "s", 6,
		remark("%s%% cached", t.values["porep.main.cached_percent"]), remark("for the peer %s%%", t.values["porep.peer.cached_percent"]))
	disk, srs, busy := t.number("porep.disk.read_s"), t.number("porep.srs_gib"), t.number("porep.busy.percent")
	t.atMost("The same from disk", "", "porep.disk.load_s", "s", 1.25*disk, "the disk's own read takes "+show(disk, "s"), t.values["porep.disk.method"])
	t.atMost("The agent's peak host memory for PoRep", "", "porep.main.peak_gib", "GiB", srs+16, "the SRS has "+show(srs, "GiB"))
	t.line("GPU busy under two clients", absent, busy, "%", "97 %", busy-97, remark("the driver says %s %%", t.values["porep.busy.driver_percent"]))
	t.faster("CPU back end, SHA-256 circuit, beside bellperson", "cpu.sha256", "cpu.sha256.peer", 1.5)
	t.faster("CPU back end, Poseidon circuit, beside bellperson", "cpu.poseidon", "cpu.poseidon.peer", 1.5)
}

func tables(results string) string {
	var scales []string
	byScale := map[string]map[string]string{}
	for text := range strings.Lines(results) {
		if fields := strings.Split(strings.TrimRight(text, "\r\n"), "\t"); len(fields) == 3 {
			if byScale[fields[0]] == nil {
				scales, byScale[fields[0]] = append(scales, fields[0]), map[string]string{}
			}
			byScale[fields[0]][fields[1]] = fields[2]
		}
	}
	var all string
	for _, scale := range scales {
		t, title := &table{isFullSize: scale == "full", values: byScale[scale]}, "Full size"
		if !t.isFullSize {
			title = "Scaled down to 2^" + scale
		}
		t.production()
		t.prepared()
		t.memory()
		t.synthetic()
		t.outcomes("Test suites", "tests.")
		all += fmt.Sprintf("%s. %s. %s.\n\n", title, t.values["machine"], t.values["version"]) +
			remark("| Work | Peer | Sealant | Ratio | Target | | Notes |\n|---|--:|--:|--:|---|---|---|\n%s\n", t.String()) + t.width()
	}
	return all
}
