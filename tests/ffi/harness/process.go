// What a test needs that calls the patched filecoin-ffi: its settings, and a real agent.
package harness

import (
	"log"
	"os"
	"path/filepath"
	"testing"
	"time"
)

var (
	// The agent's parameters.
	testParams = os.Getenv("SEALANT_TEST_PARAMS")
	// This process's. It has no .params file, so no proof here can come from another prover.
	ownParams string
)

// The body of TestMain.
func Main(m *testing.M) {
	if testParams == "" {
		log.Fatal("SEALANT_TEST_PARAMS is not set. Start these tests with the script `run` beside them.")
	}
	folder, err := os.MkdirTemp("", "sealant-ffi-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	ownParams = folder
	if err := LinkParams("*.vk", "*.srs"); err != nil {
		log.Fatal(err)
	}
	os.Setenv("FIL_PROOFS_PARAMETER_CACHE", folder)
	os.Setenv("FIL_PROOFS_PARENT_CACHE", folder)
	// filecoin-ffi would put backtraces in the errors that the tests compare.
	os.Setenv("RUST_LIB_BACKTRACE", "0")
	// By default a PoSt that is slow on a busy machine would fall back.
	os.Setenv("SEALANT_PROVER_WINDOW", "sealant")
	os.Setenv("SEALANT_PROVER_WINNING", "sealant")
	m.Run()
}

// Gives this process those of the agent's parameter files that match.
func LinkParams(patterns ...string) error {
	for _, pattern := range patterns {
		files, _ := filepath.Glob(filepath.Join(testParams, pattern))
		for _, file := range files {
			if err := os.Symlink(file, filepath.Join(ownParams, filepath.Base(file))); err != nil {
				return err
			}
		}
	}
	return nil
}

// Far more than any step takes on a busy machine.
const Patience = 10 * time.Minute

// Unlike testify's, this asks on the test's own goroutine, so that `holds` can fail the test.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > Patience {
			t.Fatal("never happened:", what)
		}
	}
}
