//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestABrokenLogFailsOnlyRequestsThatNeedAnAuditLine(t *testing.T) {
	for name, breakLog := range map[string]func(reader, writer *os.File){
		"closed": func(reader, _ *os.File) { reader.Close() },
		"full":   func(_, writer *os.File) { go writer.Write(make([]byte, 4<<20)) }, //nolint:errcheck // it ends when the pipe is closed
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			aws := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, `{"SecretString": "hunter2"}`)
			}))
			defer aws.Close()
			const first, second = "  - {name: a, token: first-token-of-the-test, secrets: ['*']}\n", "  - {name: b, token: second-token-of-the-test}\n"
			dir := mount(t, t.TempDir(), map[string]string{"clients": "clients:\n" + first + second})
			command := program(t, []string{"AWS_ENDPOINT_URL=" + aws.URL}, "--listen=127.0.0.1:0", "--drain-delay=0s", "--clients", dir+"/clients")
			reader, writer, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer writer.Close()
			defer reader.Close()
			command.Stderr = writer
			if err := command.Start(); err != nil {
				t.Fatal(err)
			}
			var entry struct{ Address string }
			for lines := bufio.NewScanner(reader); entry.Address == "" && lines.Scan(); {
				_ = json.Unmarshal(lines.Bytes(), &entry)
			}
			client := &http.Client{Timeout: 30 * time.Second}
			gets := func(token, customData string, status int, text string) func() bool {
				return answers(client, "http://"+entry.Address+"/v1/userdata/custom", token+"-token-of-the-test", "customUserData: "+customData, status, text)
			}
			const secret = "{secretRef: {id: a}}"
			eventually(t, "the secret while the log works", gets("first", secret, 200, "hunter2"))

			breakLog(reader, writer)
			eventually(t, "a 503 for the secret", gets("first", secret, 503, "audit log"))
			now(t, "a request with no secret to be served", gets("second", "plain", 200, "plain"))
			now(t, "a refusal, which is logged, to be answered", gets("second", "[", 400, ""))
			now(t, "another 503", gets("first", secret, 503, "audit log"))
			if _, metrics := call(client, "http://"+entry.Address+"/metrics", "", ""); !strings.Contains(metrics, "\nuserdata_log_lines_dropped_total ") ||
				strings.Contains(metrics, "\nuserdata_log_lines_dropped_total 0") {
				t.Error("dropped lines are not counted")
			}
			for _, clients := range []struct {
				list   string
				status int
			}{{first, 401}, {first + second, 200}} {
				mount(t, dir, map[string]string{"clients": "clients:\n" + clients.list})
				eventually(t, "a reload", gets("second", "plain", clients.status, ""))
			}
			_ = command.Process.Signal(syscall.SIGTERM)
			if err := command.Wait(); err != nil {
				t.Errorf("after SIGTERM: %v", err)
			}
		})
	}
}

func TestIdleConnectionsCantUseUpTheDescriptors(t *testing.T) {
	t.Parallel()
	dir := mount(t, t.TempDir(), map[string]string{"p.yaml": "options: {customUserData: one}"})
	command := program(t, nil, "--listen=127.0.0.1:0", "--profiles", dir)
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Fatal(err)
	}
	command.Path, command.Args = shell, append([]string{"sh", "-c", `ulimit -n 128 && exec "$@"`, "sh"}, command.Args...)
	address := startCommand(t, 1, command).addresses["listen"]
	request := "GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n"
	for range 150 {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, request) // after a request, only the idle timeout would close it
	}
	client := &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	now(t, "a probe", answers(client, "http://"+address+"/readyz", "", "", 200, ""))
	mount(t, dir, map[string]string{"p.yaml": "options: {customUserData: two}"})
	eventually(t, "the reload", answers(client, "http://"+address+"/v1/userdata/custom", "", "profiles: [p]", 200, "two"))
}

func TestAReloadSaysWhatItRemoved(t *testing.T) {
	t.Parallel()
	dir := mount(t, t.TempDir(), map[string]string{"clients": "clients:\n  - name: a\n    token: token-of-the-first-client\n  - name: b\n    token: token-of-the-second-client\n"})
	profiles := t.TempDir()
	if err := os.WriteFile(profiles+"/p.yaml", []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := start(t, 1, nil, "--clients", dir+"/clients", "--profiles", profiles)
	mount(t, dir, map[string]string{"clients": "clients:\n  - name: a\n    token: to"})
	if err := os.Remove(profiles + "/p.yaml"); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{`"config":"clients","removed":["b"]`, `"config":"profiles","removed":["p"]`, "the token has under 16 characters"} {
		eventually(t, line, func() bool { return s.logged(line) })
	}
}
