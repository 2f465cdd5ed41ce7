package harness

import (
	"os"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

// fakeServer serves its directory at the address in its last argument.
const fakeServer = `#!/bin/bash
[[ -z $FAIL ]] || exit 1
address=${*: -1}
cd "$(dirname "$0")" && touch healthz
exec /usr/bin/python3 -m http.server --bind "${address%:*}" "${address#*:}"
`

func TestStartServer(t *testing.T) {
	binary := TempFile(t, "server", fakeServer)
	check(t, os.Chmod(binary, 0o700))

	server := startServer(t, binary, nil, nil)
	server.WaitForLog("GET /healthz")
	expect.Equal(t, "answers", answersOK(newClient(nil), server.URL), true)
	server.Stop()
	expect.Equal(t, "answers after Stop", answersOK(newClient(nil), server.URL), false)

	wantFailure(t, "exit status 1", func(t testing.TB) { startServer(t, binary, nil, []string{"FAIL=1"}) })
}
