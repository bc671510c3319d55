// Requests, ids and lifetimes. With no agent, a job stays open for as long as a test needs it.
package gateway

import (
	"context"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc/codes"

	"sealant/tests/gateway/curio"
)

func TestBadRequestsAreRefusedByName(t *testing.T) {
	n := startNode(t)
	for _, each := range []struct {
		kind   uint64
		change curio.Message
		text   string
	}{
		{porep, curio.Message{curio.ProofKind: nil}, "proof_kind is 0"},
		{porep, curio.Message{curio.ProofKind: {uint64(257)}}, "proof_kind is 257"},
		{porep, curio.Message{curio.RegisteredProof: {uint64(18)}}, "non-interactive PoRep"},
		{porep, curio.Message{curio.RegisteredProof: {uint64(15)}}, "sealant-proofs-api"},
		{porep, curio.Message{curio.RegisteredProof: {uint64(1<<32 + 8)}}, "4294967304"},
		{winning, curio.Message{curio.RegisteredProof: {uint64(13)}}, "is no WinningPoSt"},
		{porep, curio.Message{curio.SectorSize: {uint64(2048)}}, "sector_size is 2048"},
		{porep, curio.Message{curio.VanillaProof: nil}, "needs vanilla_proof."},
		{porep, curio.Message{curio.VanillaProofs: {"x"}}, "Both"},
		{window, curio.Message{curio.VanillaProofs: {"x", "", "y"}}, "vanilla_proofs[1] is empty"},
		{window, curio.Message{curio.Randomness: {"short"}}, "randomness has 5 bytes"},
		{snap, curio.Message{curio.CommRNew: nil}, "comm_r_new has 0 bytes"},
		{snap, curio.Message{curio.CommROld: {make([]byte, 40)}}, "comm_r_old has 40 bytes"},
	} {
		request := placeholder(each.kind, 10)
		for field, values := range each.change {
			request[field] = values
		}
		_, err := n.Prove(t.Context(), curio.ProveRequest(request))
		wantError(t, err, codes.InvalidArgument, each.text)
	}
	_, err := n.Send(t.Context(), "Prove", []byte{0xff, 0xff})
	wantError(t, err, codes.InvalidArgument, "no message of this call")
	_, err = n.Call(t.Context(), "PreloadSRS", curio.Message{1: {"../porep.params"}})
	wantError(t, err, codes.InvalidArgument, "is no circuit")
	n.awaitOpenJobs(0)
}

func TestJobIDsOweNothingToRequestIDs(t *testing.T) {
	n := startNode(t)
	request := placeholder(window, 10)
	request[curio.RequestID] = []any{"wdpost-1000-0-00"}
	first, second := n.submit(request), n.submit(request)
	same := 0
	for i := range min(len(first), len(second)) {
		if first[i] == second[i] {
			same++
		}
	}
	if !regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString(first) || same > 20 {
		t.Errorf("the ids %s and %s are not 128 random bits", first, second)
	}
	_, err := n.Call(t.Context(), "AwaitProof", curio.Message{1: {"wdpost-1000-0-00"}})
	wantError(t, err, codes.NotFound, "There is no job")
	if n.call("CancelProof", curio.Message{1: {"wdpost-1000-0-00"}}).Number(1) != 0 {
		t.Error("a request id cancelled a job")
	}

	if n.call("CancelProof", curio.Message{1: {first}}).Number(1) != 1 {
		t.Error("an open job was not running")
	}
	if got := n.await(first, 0).Number(curio.Status); got != curio.Cancelled {
		t.Errorf("the cancelled job has status %d", got)
	}
	if got := n.await(second, 50).Number(curio.Status); got != curio.Timeout {
		t.Errorf("the other job has status %d", got)
	}
	n.awaitOpenJobs(1)
}

func TestStatusCountsTheQueuesWithoutAnAgent(t *testing.T) {
	n := startNode(t)
	for _, each := range []struct{ kind, ahead uint64 }{{porep, 0}, {winning, 0}, {window, 1}, {porep, 3}} {
		if got := n.call("SubmitProof", placeholder(each.kind, 10)).Number(2); got != each.ahead {
			t.Errorf("kind %d stands at %d, want %d", each.kind, got, each.ahead)
		}
	}
	want := map[string]uint64{"porep": 2, "snap": 0, "window": 1, "winning": 1}
	queues := must(n.call("GetStatus", nil).Messages(3))
	for _, queue := range queues {
		if queue.Number(2) != want[queue.Text(1)] || queue.Number(3) != 0 {
			t.Errorf("the queue %s is %v", queue.Text(1), queue)
		}
	}
	if len(queues) != len(want) {
		t.Errorf("there are %d queues", len(queues))
	}
}

func TestACallerThatGoesAwayCancelsItsJob(t *testing.T) {
	n := startNode(t)
	request := curio.ProveRequest(placeholder(porep, 10))
	ctx, cancel := context.WithCancel(t.Context())
	other := n.dial()
	proveLater(ctx, n.Client, request)
	proveLater(t.Context(), other, request)
	n.awaitOpenJobs(2)
	cancel()
	n.awaitOpenJobs(1)
	other.Close()
	n.awaitOpenJobs(0)
}

func TestAJobThatNobodyAwaitsIsDropped(t *testing.T) {
	n := startNode(t, "--unclaimed-timeout", "2s")
	awaited := n.submit(placeholder(porep, 10))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go n.Call(ctx, "AwaitProof", curio.Message{1: {awaited}})
	forgotten := n.submit(placeholder(snap, 10))
	eventually(t, "the later job is dropped", func() bool {
		return n.metric(`sealant_gateway_open_jobs{kind="snap"`) == 0
	})
	_, err := n.Call(t.Context(), "AwaitProof", curio.Message{1: {forgotten}})
	wantError(t, err, codes.NotFound, "nobody has awaited it for 2s")
	n.awaitOpenJobs(1)
	cancel()
	n.awaitOpenJobs(0)
}

func TestAnAbsentAgentIsNamed(t *testing.T) {
	n := startNode(t, "--agent-timeout", "100ms")
	request := placeholder(winning, 10)
	request[curio.RequestID] = []any{"a\n\x1b[2Jb"}
	result, err := n.Prove(t.Context(), curio.ProveRequest(request))
	if result.Number(curio.Status) != curio.Failed || !strings.Contains(err.Error(), "[no_agent]") {
		t.Errorf("got %v", err)
	}
	eventually(t, "the log has the id as text", func() bool {
		return strings.Contains(n.gateway.log(), `"a\n\x1b[2Jb" ended as no_agent`)
	})
	if got := n.call("GetStatus", nil).Number(5); got != 1 {
		t.Errorf("%d jobs count as failed", got)
	}
}

func TestStoppingEndsSealsAndServesPoSts(t *testing.T) {
	n := startNode(t, "--stop-timeout", "1h")
	seal := proveLater(t.Context(), n.Client, curio.ProveRequest(placeholder(porep, 10)))
	first := n.submit(placeholder(window, 10))
	n.awaitOpenJobs(2)
	must(0, n.gateway.Process.Signal(syscall.SIGTERM))
	if got := <-seal; !strings.Contains(got.result.Text(curio.ErrorMessage), "is stopping") {
		t.Errorf("the seal ended with %v", got.err)
	}
	_, err := n.Call(t.Context(), "SubmitProof", placeholder(snap, 10))
	wantError(t, err, codes.Unavailable, "is stopping")
	n.Client = n.dial()
	for _, id := range []string{first, n.submit(placeholder(winning, 10))} {
		if n.call("CancelProof", curio.Message{1: {id}}).Number(1) != 1 {
			t.Error("a PoSt was ended")
		}
	}
	if err := n.gateway.Wait(); err != nil {
		t.Errorf("the gateway ended with %v", err)
	}
}
