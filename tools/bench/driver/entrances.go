// The interfaces through which a caller gets a Filecoin proof, each timed as that caller sees it.

package main

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// The most partitions that filecoin-proofs gives bellperson at once.
const batchPartitions = 10

// timedCalls has the time of each call, and one of their proofs.
type timedCalls struct {
	seconds []float64
	proof   []byte
	peakMiB float64 // Of the caller, where it tells.
}

type entrance struct {
	name, title string
	call        func(c *circuit, runs int) (timedCalls, error)
}

var entrances = []entrance{
	{"command", "Command", (*circuit).throughCommand},
	{"gateway", "Gateway", (*circuit).throughGateway},
	{"api", "sealant-proofs-api", (*circuit).throughAPI},
	{"c", "C API", (*circuit).throughC},
	{"drop-in", "Drop-in", (*circuit).throughDropIn},
}

func parseEntrances(names string) (chosen []entrance, err error) {
	for name := range strings.SplitSeq(names, ",") {
		index := slices.IndexFunc(entrances, func(e entrance) bool { return e.name == name })
		if index < 0 {
			return nil, fmt.Errorf("there is no interface %q", name)
		}
		chosen = append(chosen, entrances[index])
	}
	return chosen, nil
}

func (c *circuit) proofFile() string { return c.folder + "/proof" }

func (c *circuit) throughCommand(runs int) (calls timedCalls, err error) {
	var report proveReport
	for range runs {
		start := time.Now()
		if report, err = c.prove(); err != nil {
			return calls, err
		}
		calls.seconds = append(calls.seconds, time.Since(start).Seconds())
	}
	calls.proof, err = hex.DecodeString(report.Proof)
	return calls, err
}

// throughLibrary starts a program anew for each run, as Curio does. The program times its call.
func (c *circuit) throughLibrary(runs int, program ...any) (calls timedCalls, err error) {
	for range runs {
		report, err := ask[proveReport](c.bench, 300, line(program...), c.kind, c.vanilla, c.proofFile())
		if err != nil {
			return calls, err
		}
		calls.seconds, calls.peakMiB = append(calls.seconds, report.TotalS), report.PeakMemoryMiB
	}
	calls.proof, err = os.ReadFile(c.proofFile())
	return calls, err
}

func (c *circuit) throughAPI(runs int) (timedCalls, error) {
	return c.throughLibrary(runs, "env", "FIL_PROOFS_PARAMETER_CACHE="+c.paramsFolder(), "SEALANT_CLIENT_DIR="+c.folder+"/notes", "proofs-api-call")
}

func (c *circuit) throughC(runs int) (timedCalls, error) { return c.throughLibrary(runs, "c_api_call") }

func (b *bench) gatewaySocket() string { return b.work + "/gateway.sock" }

func (b *bench) startGateway() (*process, error) {
	if err := os.RemoveAll(b.gatewaySocket()); err != nil {
		return nil, err
	}
	gateway, err := b.start("sealant-gateway", "--listen", "unix://"+b.gatewaySocket())
	if err != nil {
		return nil, err
	}
	return gateway, gateway.await(30, func() bool { return exists(b.gatewaySocket()) })
}

func (c *circuit) gatewayLine(flags ...any) []string {
	return line("gateway-bench", "--address", "unix://"+c.gatewaySocket(), "--type", c.kind, "--vanilla", c.vanilla, line(flags...))
}

func (c *circuit) throughGateway(runs int) (timedCalls, error) {
	gateway, err := c.startGateway()
	defer c.end(&gateway)
	if err != nil {
		return timedCalls{}, err
	}
	report, err := ask[proveReport](c.bench, 600, c.gatewayLine("--count", runs, "--output", c.proofFile()))
	if err != nil {
		return timedCalls{}, err
	}
	proof, err := os.ReadFile(c.proofFile())
	return timedCalls{seconds: report.Seconds, proof: proof}, err
}

// throughDropIn starts from bellperson's vectors. These take up to 16 GiB a partition, so the first
// partition stands for all, and its proof is the only one returned.
func (c *circuit) throughDropIn(runs int) (calls timedCalls, err error) {
	folder := c.folder
	if gib(fileSize(c.params)) > 16 {
		if folder, err = c.makeRAMFolder(17); err != nil {
			return calls, err
		}
	}
	folder += "/witnesses"
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	if err := c.do(300, "sealant", "filecoin", "witness", "--type", c.kind, "--vanilla", c.vanilla, "--out", folder); err != nil {
		return calls, err
	}
	witnesses := filesIn(folder, "*.witness")
	var batches []string
	for batch := range slices.Chunk(witnesses, batchPartitions) {
		batches = append(batches, fmt.Sprint(len(batch)))
	}
	result, err := ask[c2Result](c.bench, 600, "c2-bench-drop-in", "--params", c.params, "--witness", witnesses[0],
		"--consume", 1, "--calls", strings.Join(batches, ","), "--runs", runs, "--out", folder)
	if err != nil {
		return calls, err
	}
	calls.seconds = result.RunsS
	calls.proof, err = hex.DecodeString(result.Proofs[0])
	return calls, err
}
