package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// asProgram makes the test binary act as userdata-server.
const asProgram = "TEST_AS_USERDATA_SERVER"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// program runs outside the checkout, with no way to reach AWS.
func program(t *testing.T, env []string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), self, args...)
	command.Dir = t.TempDir()
	command.Env = append([]string{
		asProgram + "=1", "GORACE=atexit_sleep_ms=0", "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_REGION=us-east-1", "AWS_ENDPOINT_URL=http://127.0.0.1:9",
	}, env...)
	return command
}

func run(t *testing.T, stdin string, args ...string) (stdout, stderr string, code int) {
	var out, errs bytes.Buffer
	command := program(t, nil, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &out, &errs
	_ = command.Run()
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

type server struct {
	*exec.Cmd
	// addresses are by the flag that set them.
	addresses map[string]string
	logs      sync.Map
	logEnded  chan struct{}
}

// start waits until the server has the given number of listeners.
func start(t *testing.T, listeners int, env []string, args ...string) *server {
	return startCommand(t, listeners, program(t, append([]string{"USERDATA_LISTEN=127.0.0.1:0"}, env...), args...))
}

func startCommand(t *testing.T, listeners int, command *exec.Cmd) *server {
	s := &server{Cmd: command, addresses: map[string]string{}, logEnded: make(chan struct{})}
	stderr, _ := s.StderrPipe()
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.wait() })
	lines := bufio.NewScanner(stderr)
	for len(s.addresses) < listeners && lines.Scan() {
		var entry struct{ Flag, Address string }
		if err := json.Unmarshal(lines.Bytes(), &entry); err != nil {
			t.Errorf("the log is not JSON: %s", lines.Text())
		} else if entry.Flag != "" {
			s.addresses[entry.Flag] = entry.Address
		}
	}
	go func() {
		defer close(s.logEnded)
		for lines.Scan() {
			s.logs.Store(lines.Text(), true)
		}
	}()
	if len(s.addresses) < listeners {
		t.Fatal("the server did not start")
	}
	return s
}

func (s *server) wait() error {
	<-s.logEnded
	return s.Wait()
}

func (s *server) logged(text string) (found bool) {
	for line := range s.logs.Range {
		found = found || strings.Contains(line.(string), text)
	}
	return found
}

// call posts a body, or gets if there is none. The status is 0 if there is no answer.
func call(client *http.Client, url, token, body string) (status int, answer string) {
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""]
	request, _ := http.NewRequest(method, url, strings.NewReader(body))
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func answers(client *http.Client, url, token, body string, wantStatus int, wantText string) func() bool {
	return func() bool {
		status, answer := call(client, url, token, body)
		return status == wantStatus && strings.Contains(answer, wantText)
	}
}

func now(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if !holds() {
		t.Fatalf("want %s", what)
	}
}

// eventually allows far more than the ten seconds within which changes apply, for a loaded machine.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// mount writes files as kubelet does: into a new directory, and then one link is swapped.
func mount(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	version, err := os.MkdirTemp(dir, "..version")
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(version, name), []byte(content), 0o600))
		_ = os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)) // it may be there already
	}
	next := filepath.Join(dir, "..data_tmp")
	if err := errors.Join(err, os.Symlink(filepath.Base(version), next), os.Rename(next, filepath.Join(dir, "..data"))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func example(name string) string {
	path, _ := filepath.Abs("../../examples/" + name)
	return path
}
