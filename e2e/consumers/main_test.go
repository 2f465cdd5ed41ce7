// Package consumers_test proves each output with the program that reads it on a node.
package consumers_test

import (
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// each runs a parallel subtest for every case.
func each[C any](t *testing.T, cases map[string]C, test func(*testing.T, C)) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}
