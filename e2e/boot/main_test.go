// Package boot tests whole boots: in namespaces for order, failures and
// reboots, and in qemu up to a Ready node.
package boot

import (
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
