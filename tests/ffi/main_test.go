// Calls filecoin-ffi as Lotus and Curio do. Start these tests with tests/ffi/run.
package ffi_test

import (
	"testing"

	"sealant/tests/ffi/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
