package harness

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// A real agent in a folder of its own, where the library looks for it.
type Agent struct {
	t       *testing.T
	folder  string
	process *exec.Cmd
}

func AbsentAgent(t *testing.T) *Agent {
	a := &Agent{t: t, folder: t.TempDir()}
	t.Setenv("SEALANT_RUNTIME_DIR", filepath.Join(a.folder, "run"))
	t.Setenv("SEALANT_CLIENT_DIR", filepath.Join(a.folder, "notes"))
	t.Cleanup(func() {
		a.Kill()
		if text, err := os.ReadFile(a.logPath()); err == nil && t.Failed() {
			t.Logf("The agent's log:\n%s", text)
		}
	})
	return a
}

func StartAgent(t *testing.T) *Agent {
	a := AbsentAgent(t)
	a.Start()
	return a
}

func program(name string) string { return filepath.Join(os.Getenv("SEALANT_BIN_DIR"), name) }

func (a *Agent) logPath() string { return filepath.Join(a.folder, "agent.log") }

func (a *Agent) Start() {
	output, err := os.OpenFile(a.logPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(a.t, err)
	defer output.Close()
	process := exec.Command(program("sealantd"), "--params-dir", testParams, "--digests", "off",
		"--pool-size", "256MiB", "--huge-pages", "off")
	process.Stdout, process.Stderr = output, output
	require.NoError(a.t, process.Start())
	a.process = process
	a.Await("the agent is ready", func(s Status) bool {
		return s.Ready && s.Pid == process.Process.Pid
	})
}

// As a crash does.
func (a *Agent) Kill() {
	if a.process != nil {
		require.NoError(a.t, a.process.Process.Kill())
		_ = a.process.Wait()
		a.process = nil
	}
}

type Status struct {
	Ready   bool
	Pid     int
	Devices []struct {
		JobID int `json:"job_id"`
	}
	Jobs []struct {
		ID       int
		Priority string
	}
	Totals struct {
		Partitions int
		Jobs       map[string]map[string]int
	}
}

// Whether a device is at work on a job of this class.
func (s Status) IsProving(class string) bool {
	for _, job := range s.Jobs {
		for _, device := range s.Devices {
			if job.Priority == class && job.ID == device.JobID {
				return true
			}
		}
	}
	return false
}

// Waits for `sealant status` to show something.
func (a *Agent) Await(what string, holds func(Status) bool) (now Status) {
	a.t.Helper()
	Eventually(a.t, what, func() bool {
		now = Status{}
		text, _ := exec.Command(program("sealant"), "status", "--json").Output()
		return json.Unmarshal(text, &now) == nil && holds(now)
	})
	return now
}

// The agent has proved this many jobs of the class since it started.
func (a *Agent) RequireJobs(class string, jobs int) Status {
	a.t.Helper()
	now := a.Await("the agent counts its jobs of class "+class,
		func(s Status) bool { return s.Totals.Jobs[class]["ok"] >= jobs })
	require.Equal(a.t, jobs, now.Totals.Jobs[class]["ok"], "jobs of class "+class)
	return now
}

// The same, and its partitions of all classes.
func (a *Agent) RequireProved(class string, jobs, partitions int) {
	a.t.Helper()
	require.Equal(a.t, partitions, a.RequireJobs(class, jobs).Totals.Partitions)
}
