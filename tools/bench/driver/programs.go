// The rows that one program measures or checks by itself.

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

func runKernels(b *bench) error {
	logDomain := cmp.Or(b.logDomain, 27)
	measure := func(step string, names []string, parts ...any) {
		b.step(step, func() error {
			text, err := b.call(180, parts...)
			var values map[string]any
			if err == nil {
				err = json.Unmarshal(text, &values)
			}
			for _, name := range names {
				if value, found := values[name]; found {
					b.record("kernels."+step+"."+name, value)
				}
			}
			return errors.Join(err, os.WriteFile(filepath.Join(b.results, "kernels-"+step+".json"), text, 0o666))
		})
	}
	ours := line("sealant", "bench", "--json", "--backend", b.backend, "--log-domain", logDomain)
	kernels := []string{"ntt_ms", "msm_g1_ms"}
	measure("main", kernels, ours)
	measure("peer", kernels, "sppark-bench", logDomain)
	measure("skew", []string{"witness_random_ms", "witness_repeated_ms", "witness_ones_ms"}, ours, "--no-kernels", "--skew")
	return nil
}

func runCPU(b *bench) error {
	if err := b.startAgent("sealantd", "cpu", b.work, 512); err != nil {
		return err
	}
	for _, circuit := range []string{"sha256", "poseidon"} {
		result, err := ask[struct {
			Ours  float64 `json:"sealant_s"`
			Peer  float64 `json:"peer_s"`
			Proof string
		}](b, 1800, "bellperson-cpu", circuit, cmp.Or(b.logDomain, 20), b.runs, b.folder)
		if b.report(circuit, err); err != nil {
			continue
		}
		// The program has compared the bytes, and the agent has verified them.
		for key, seconds := range map[string]float64{"cpu." + circuit: result.Ours, "cpu." + circuit + ".peer": result.Peer} {
			b.record(key+".s", seconds)
			b.record(key+".proofs", shortDigest([]byte(result.Proof)))
		}
	}
	return nil
}

func runTests(b *bench) error {
	environment := line("env", "-u", "SEALANT_RUNTIME_DIR", "-u", "SEALANT_RECONNECT_TIMEOUT", "-u", "SEALANT_TIMINGS",
		"SEALANT_BIN_DIR="+b.here+"/bin")
	if exists(b.here + "/data") {
		environment = append(environment, "SEALANT_TEST_DATA="+b.here+"/data")
	}
	if b.backend == "cuda" {
		environment = append(environment, "SEALANT_TEST_REQUIRE_GPU=1")
	}
	card := func(fp64, additions, memory string) []string {
		return line("SEALANT_TEST_GPU_FP64="+fp64, "SEALANT_TEST_GPU_ADDITIONS="+additions, "SEALANT_TEST_GPU_MEMORY="+memory)
	}
	for _, suite := range []struct {
		step, program string
		variables     []string
	}{
		{"cuda", "test_cuda", nil},
		{"agent", "test_agent", []string{"SEALANT_TEST_BACKEND=" + b.backend}},
		{"mixed22", "test_cuda", card("off", "mixed", "22GiB")},
		{"mixed10", "test_cuda", card("on", "mixed", "10GiB")},
		{"affine10", "test_cuda", card("off", "affine", "10GiB")},
	} {
		b.step(suite.step, func() error {
			text, err := b.call(900, environment, suite.variables, suite.program)
			b.progress("%s", lastLines(text, 3))
			b.record("tests."+suite.step, outcome(err))
			return err
		})
	}
	return nil
}

func outcome(err error) string {
	if err != nil {
		return "failed"
	}
	return "passed"
}
