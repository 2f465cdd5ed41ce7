// Package server runs a server binary on loopback and reads what it has used.
package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Config says how to run a server.
type Config struct {
	// Command is the binary and its arguments, without --listen.
	Command []string
	// CPU pins the server to that one core. Empty leaves it free.
	CPU string
	// SecretsManager is the URL of a fake one. Empty means a closed loopback port.
	SecretsManager string
}

// Server is a running process.
type Server struct {
	// Address is the host and port that it listens on.
	Address string

	process *os.Process
	logPath string
	exited  chan struct{}
	exitErr error
}

// Start returns once the server listens, having sent it nothing.
func Start(config Config) (*Server, error) {
	log, err := os.CreateTemp("", "userdata-bench-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := config.command()
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		os.Remove(log.Name())
		return nil, err
	}
	s := &Server{process: cmd.Process, logPath: log.Name(), exited: make(chan struct{})}
	go func() {
		s.exitErr = cmd.Wait()
		close(s.exited)
	}()
	if err := s.awaitAddress(); err != nil {
		s.Stop()
		return nil, fmt.Errorf("%s: %w", config.Command[0], err)
	}
	return s, nil
}

// Environment is all that our binary is given: no real credentials, proxy,
// USERDATA_* or GOGC. Without a secretsManager, AWS is a closed loopback port.
func Environment(secretsManager string) []string {
	return []string{
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_REGION=us-east-1", "AWS_ENDPOINT_URL=" + cmp.Or(secretsManager, "http://127.0.0.1:9"),
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

func (c Config) command() *exec.Cmd {
	env := Environment(c.SecretsManager)
	var args []string
	if c.CPU != "" {
		args, env = []string{"taskset", "-c", c.CPU}, append(env, "GOMAXPROCS=1")
	}
	args = append(append(args, c.Command...), "--listen=127.0.0.1:0")
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = env
	return cmd
}

func (s *Server) awaitAddress() error {
	timeout := time.After(2 * time.Minute)
	for {
		log, err := s.Log()
		if err != nil {
			return err
		}
		for line := range bytes.Lines(log) {
			var entry struct{ Msg, Address string }
			if json.Unmarshal(line, &entry) == nil && entry.Msg == "listening" {
				s.Address = entry.Address
				return nil
			}
		}
		select {
		case <-s.exited:
			log, _ = s.Log()
			return fmt.Errorf("exited at start: %s", log)
		case <-timeout:
			return fmt.Errorf("doesn't listen: %s", log)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// URL returns the address of a path on the server.
func (s *Server) URL(path string) string { return "http://" + s.Address + path }

// Log returns what the server has written to stderr.
func (s *Server) Log() ([]byte, error) { return os.ReadFile(s.logPath) }

// Terminate sends SIGTERM, as Kubernetes does, and waits for a clean exit.
func (s *Server) Terminate() error {
	if err := s.process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	const gracePeriod = 30 * time.Second
	select {
	case <-s.exited:
		return s.exitErr
	case <-time.After(gracePeriod):
		return fmt.Errorf("still running %s after SIGTERM", gracePeriod)
	}
}

// Stop kills the server if it still runs, and removes its log.
func (s *Server) Stop() {
	_ = s.process.Kill() // it may have exited
	<-s.exited
	os.Remove(s.logPath)
}
