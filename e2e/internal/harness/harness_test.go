package harness

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

func TestMain(m *testing.M) { Main(m) }

// awkward holds what quoting tends to break.
const awkward = "a b\n'c' \"d\" $e %f \\g é"

// wantFailure checks that use fails the test that it is given.
func wantFailure(t *testing.T, message string, use func(t testing.TB)) {
	t.Helper()
	recorder := &failureRecorder{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		use(recorder)
	}()
	<-done
	expect.Contains(t, "failure", recorder.failure, message)
}

type failureRecorder struct {
	testing.TB
	failure string
}

func (r *failureRecorder) Fatal(args ...any) {
	r.failure = fmt.Sprint(args...)
	runtime.Goexit()
}

func (r *failureRecorder) Fatalf(format string, args ...any) {
	r.Fatal(fmt.Sprintf(format, args...))
}
