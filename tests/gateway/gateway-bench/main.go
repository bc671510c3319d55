// gateway-bench times Prove calls to a gateway, and prints {"seconds":[...]} in the calls' order.
// Each time runs from the sending of an encoded request to the arrival of its proof.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"sealant/tests/gateway/curio"
)

var (
	address     = flag.String("address", "", "the gateway, as in Cuzk.Address")
	proofType   = flag.String("type", "", "porep, snap, window or winning")
	vanilla     = flag.String("vanilla", "", "a file from sealant filecoin gen-vanilla")
	miner       = flag.Uint64("miner", 1000, "the miner of a PoRep")
	count       = flag.Int("count", 1, "calls to make")
	concurrency = flag.Int("concurrency", 1, "calls to keep open at once, on one connection")
	pause       = flag.Duration("pause", 0, "before each call, wait a random time up to this")
	seed        = flag.Uint64("seed", 1, "decides the pauses")
	output      = flag.String("output", "", "write the first call's proof here")
)

func run() error {
	if *address == "" || *count < 1 || *concurrency < 1 || flag.NArg() > 0 {
		return errors.New("give --address, --type and --vanilla, and counts above zero: see --help")
	}
	submit, err := curio.ReadRequest(*proofType, *vanilla, *miner)
	if err != nil {
		return err
	}
	request := curio.ProveRequest(submit)
	client, err := curio.Dial(*address)
	if err != nil {
		return err
	}
	defer client.Close()

	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	seconds := make([]float64, *count)
	var next atomic.Int64
	var callers sync.WaitGroup
	for range *concurrency {
		callers.Go(func() {
			for i := next.Add(1) - 1; i < int64(*count) && ctx.Err() == nil; i = next.Add(1) - 1 {
				time.Sleep(time.Duration(rand.New(rand.NewPCG(*seed, uint64(i))).Float64() * float64(*pause)))
				start := time.Now()
				result, err := client.Prove(ctx, request)
				seconds[i] = time.Since(start).Seconds()
				if err == nil && i == 0 && *output != "" {
					err = os.WriteFile(*output, result.Bytes(curio.Proof), 0o644)
				}
				if err != nil {
					fail(fmt.Errorf("call %d: %w", i, err))
				}
			}
		})
	}
	callers.Wait()
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"seconds": seconds})
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "gateway-bench:", err)
		os.Exit(1)
	}
}
