// The programs that the rows start.

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var errOutOfTime = errors.New("out of time")

// verdictAfter names the outcome of a verifier that did not accept a proof.
func verdictAfter(err error) string {
	const cannotStart = 127 // From env, and from the loader of libraries.
	var exit *exec.ExitError
	if errors.Is(err, errOutOfTime) || errors.Is(err, exec.ErrNotFound) || (errors.As(err, &exit) && exit.ExitCode() == cannotStart) {
		return "unjudged"
	}
	return "invalid"
}

// A line is a command and its arguments. Parts that are lists are spliced in.
func line(parts ...any) []string {
	var words []string
	for _, part := range parts {
		if list, isList := part.([]string); isList {
			words = append(words, list...)
		} else {
			words = append(words, fmt.Sprint(part))
		}
	}
	return words
}

func lastLines(text []byte, count int) string {
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

func command(ctx context.Context, words []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// output runs a command for at most so many seconds, and returns its two streams.
func (b *bench) output(seconds int, words []string) (stdout, stderr []byte, err error) {
	ctx, cancel := context.WithTimeout(b.context, time.Duration(seconds)*time.Second)
	defer cancel()
	var out, errs bytes.Buffer
	cmd := command(ctx, words)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err = cmd.Run(); err != nil {
		if ctx.Err() != nil {
			err = errOutOfTime
		}
		err = fmt.Errorf("%s: %w\n%.3000s", words[0], err, lastLines(append(out.Bytes(), errs.Bytes()...), 12))
	}
	return out.Bytes(), errs.Bytes(), err
}

// call is output(), announced and logged. It returns the standard output.
func (b *bench) call(seconds int, parts ...any) ([]byte, error) {
	words := line(parts...)
	b.progress("%s: %.150s", b.row.name, strings.ReplaceAll(strings.Join(words, " "), b.work+"/", ""))
	stdout, stderr, err := b.output(seconds, line(b.launcher, words))
	fmt.Fprintf(b.log, "%s%s", stdout, stderr)
	return stdout, err
}

func (b *bench) do(seconds int, parts ...any) error {
	_, err := b.call(seconds, parts...)
	return err
}

// ask calls a program that prints JSON.
func ask[T any](b *bench, seconds int, parts ...any) (answer T, err error) {
	text, err := b.call(seconds, parts...)
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(text, &answer)
}

// A process runs in the background until it is ended.
type process struct {
	cmd   *exec.Cmd
	log   *os.File
	ended chan struct{}
}

func (b *bench) start(parts ...any) (*process, error) {
	words := line(parts...)
	b.progress("%s: %.150s &", b.row.name, strings.ReplaceAll(strings.Join(words, " "), b.work+"/", ""))
	log, err := os.CreateTemp(b.work, "log")
	if err != nil {
		return nil, err
	}
	p := &process{command(b.context, line(b.launcher, words)), log, make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	go func() {
		_ = p.cmd.Wait() // Ending by itself is the fault, whatever the status.
		close(p.ended)
	}()
	return p, nil
}

func (p *process) lastLines(count int) string {
	text, _ := os.ReadFile(p.log.Name())
	return lastLines(text, count)
}

// deviceBytes is what it has read from disks.
func (p *process) deviceBytes() int64 {
	bytes, _ := strconv.ParseInt(procValue(fmt.Sprint(p.cmd.Process.Pid, "/io"), "read_bytes"), 10, 64)
	return bytes
}

func (p *process) residentBytes() int64 {
	if p == nil {
		return 0
	}
	return kibValue(fmt.Sprint(p.cmd.Process.Pid, "/status"), "VmRSS")
}

func (p *process) checkRunning() error {
	select {
	case <-p.ended:
		return fmt.Errorf("%s has ended\n%.3000s", p.cmd.Args[0], p.lastLines(12))
	default:
		return nil
	}
}

// await returns once the condition holds, while the process lives.
func (p *process) await(seconds int, holds func() bool) error {
	for deadline := time.Now().Add(time.Duration(seconds) * time.Second); time.Now().Before(deadline); {
		err := p.checkRunning()
		if holds() {
			return nil
		}
		if err != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return fmt.Errorf("%s: out of time\n%.3000s", p.cmd.Args[0], p.lastLines(12))
}

// end kills it: nothing outlives these programs, and an agent would spend seconds on unpinning.
func (b *bench) end(p **process) {
	if *p == nil {
		return
	}
	_ = (*p).cmd.Process.Kill() // It may have ended already.
	<-(*p).ended
	fmt.Fprintln(b.log, (*p).lastLines(300))
	b.report("clean-up", (*p).log.Close())
	*p = nil
}

func (b *bench) endProcesses() {
	b.end(&b.client)
	b.end(&b.agent)
}

// The parts of `sealant status --json` that the rows read.
type srsStatus struct {
	ReadMethod string `json:"read_method"`
	Prepared   string
}

type agentStatus struct {
	Ready     bool
	TakenAtNs float64 `json:"taken_at_ns"`
	Memory    struct {
		HugePages         bool   `json:"huge_pages"`
		PeakResidentBytes uint64 `json:"peak_resident_bytes"`
	}
	Devices []struct {
		BusyNs         float64 `json:"busy_ns"`
		AllocatedBytes uint64  `json:"allocated_bytes"`
	}
	Srs    []srsStatus
	Jobs   []json.RawMessage
	Totals struct {
		DiskWaitNs float64 `json:"disk_wait_ns"`
		JobTime    map[string]struct {
			Counts []int
			SumNs  float64 `json:"sum_ns"`
		} `json:"job_time"`
	}
}

func (s agentStatus) diskWaitS() float64 { return s.Totals.DiskWaitNs / 1e9 }

// proved counts the jobs that have succeeded, and adds up their times.
func (s agentStatus) proved() (jobs int, seconds float64) {
	for _, ofPriority := range s.Totals.JobTime {
		for _, count := range ofPriority.Counts {
			jobs += count
		}
		seconds += ofPriority.SumNs / 1e9
	}
	return jobs, seconds
}

func (b *bench) status() (status agentStatus, err error) {
	text, _, err := b.output(10, line("sealant", "status", "--json"))
	if err == nil {
		err = json.Unmarshal(text, &status)
	}
	if err == nil && len(status.Devices) == 0 {
		err = errors.New("the agent shows no device")
	}
	return status, err
}

// startAgent gives it room for all parameters.
func (b *bench) startAgent(program, backend, paramsFolder string, poolMiB int, flags ...any) error {
	return b.startPlainAgent(program, backend, paramsFolder, "--pool-size", fmt.Sprint(poolMiB, "MiB"), "--host-memory", allMemory(), line(flags...))
}

func allMemory() string { return fmt.Sprint(memoryBytes("MemTotal")/8*7>>20, "MiB") }

// startPlainAgent has it take test parameters for Filecoin's, and sets nothing else.
func (b *bench) startPlainAgent(program, backend, paramsFolder string, flags ...any) (err error) {
	b.endProcesses()
	if err := os.RemoveAll(b.work + "/run"); err != nil {
		return err
	}
	if b.agent, err = b.start(program, "--backend", backend, "--params-dir", paramsFolder, "--digests", "off", line(flags...), b.agentFlags); err != nil {
		return err
	}
	return b.agent.await(300, func() bool {
		status, err := b.status()
		return err == nil && status.Ready
	})
}
