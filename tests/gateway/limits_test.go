// Many callers, large requests and slow ones.
package gateway

import (
	"context"
	"os"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"sealant/tests/gateway/curio"
)

const sealBytes = 51 << 20

var sanitized = os.Getenv("ASAN_OPTIONS") != ""

// The sanitizers keep freed memory, so a bound on the peak would say nothing under them.
func wantPeakUnder(t *testing.T, n *node, mib int) {
	t.Helper()
	peak := n.gateway.peakMiB()
	t.Logf("the gateway's peak is %d MiB", peak)
	if peak > mib && !sanitized {
		t.Errorf("the peak should be under %d MiB", mib)
	}
}

func TestAFloodOfSealsIsBoundedAndKeepsNoPoStOut(t *testing.T) {
	const callers, room = 40, 3 // They send 2 GiB.
	n := startNode(t, "--max-seals", "3")
	request := curio.ProveRequest(placeholder(porep, sealBytes))
	answers := make(chan error, callers)
	for i := range callers {
		if i%20 == 0 {
			n.Client = n.dial()
		}
		client := n.Client
		go func() { answers <- (<-proveLater(t.Context(), client, request)).err }()
	}
	n.submit(placeholder(winning, 164_064))
	for range callers - room {
		wantError(t, <-answers, codes.ResourceExhausted, "holds 3 sealing jobs")
	}
	n.submit(placeholder(window, 2349*24_960))
	n.awaitOpenJobs(room + 2)
	if got := n.metric(`sealant_gateway_jobs_total{kind="porep",outcome="refused"`); got != callers-room {
		t.Errorf("%d refusals were counted", got)
	}
	// Sixteen turns, each with a request and half as much again for the allocator.
	wantPeakUnder(t, n, 16*51*3/2+100)
}

func TestSealsAreAlsoBoundedInBytes(t *testing.T) {
	n := startNode(t, "--max-seals", "2")
	n.submit(placeholder(porep, 100<<20))
	_, err := n.Call(t.Context(), "SubmitProof", placeholder(snap, 30<<20))
	wantError(t, err, codes.ResourceExhausted, "holds 1 sealing jobs (100")
	n.submit(placeholder(snap, 9<<20))
}

func TestAnOversizedRequestIsNotKept(t *testing.T) {
	n := startNode(t)
	err := n.Invoke(t.Context(), curio.Service+"Prove", make([]byte, 1<<30), curio.Message{},
		grpc.MaxCallSendMsgSize(2<<30))
	wantError(t, err, codes.ResourceExhausted, "larger than max")
	wantPeakUnder(t, n, 300)
	n.submit(placeholder(winning, 10))
}

// stall opens calls that never send their requests, and reports how each ends.
func stall(ctx context.Context, client curio.Client, count int) <-chan error {
	ends := make(chan error, count)
	for range count {
		stream := must(client.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true}, curio.Service+"Prove"))
		go func() { ends <- stream.RecvMsg(curio.Message{}) }()
	}
	return ends
}

func TestStalledCallersKeepNoPoStOut(t *testing.T) {
	const turns, waiting, extra = 16, 512, 100
	n := startNode(t, "--upload-timeout", "5s")
	ends := stall(t.Context(), n.Client, turns+waiting+extra)
	for range extra {
		if err := <-ends; status.Code(err) != codes.Canceled {
			wantError(t, err, codes.ResourceExhausted, "Too many requests")
		}
	}
	// Taken in their order, the others would last for 32 rounds of the time-out.
	n.submit(placeholder(winning, 164_064))
	if len(ends) > waiting/2 {
		t.Errorf("the PoSt waited for %d stalled calls", len(ends))
	}
}

func TestWaitingCallsKeepNoPoStOut(t *testing.T) {
	const waiting, extra = 256, 40
	n := startNode(t)
	id := n.submit(placeholder(porep, 10))
	ends := make(chan error, waiting+extra)
	for range waiting + extra {
		go func() {
			_, err := n.Call(t.Context(), "AwaitProof", curio.Message{1: {id}})
			ends <- err
		}()
	}
	for range extra {
		wantError(t, <-ends, codes.ResourceExhausted, "256 calls wait")
	}
	n.submit(placeholder(winning, 10))
	n.call("CancelProof", curio.Message{1: {id}})
	for range waiting {
		if err := <-ends; err != nil {
			t.Fatal(err)
		}
	}
}

func TestConnectionsAreBoundedAndComeBack(t *testing.T) {
	n := startNode(t)
	answers := func(client curio.Client) bool {
		_, err := client.Call(t.Context(), "GetStatus", nil)
		return err == nil
	}
	for i := range 256 {
		if n.Client = n.dial(); !answers(n.Client) {
			t.Fatalf("connection %d was refused", i)
		}
	}
	if answers(n.dial()) {
		t.Error("one connection too many was served")
	}
	n.Close()
	eventually(t, "a closed connection makes room", func() bool { return answers(n.dial()) })
}
