package server

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

// MiB is an amount of memory.
type MiB float64

func (m MiB) String() string { return fmt.Sprintf("%.0f MiB", float64(m)) }

// PeakMemory returns the most that has been resident since the start.
func (s *Server) PeakMemory() (MiB, error) { return s.memory("VmHWM:") }

// Memory returns what is resident now.
func (s *Server) Memory() (MiB, error) { return s.memory("VmRSS:") }

func (s *Server) memory(name string) (MiB, error) {
	status, err := s.readProc("status")
	if err != nil {
		return 0, err
	}
	kib, err := numberAfter(name, status)
	return MiB(kib / 1024), err
}

// CPUTime returns the processor time used so far. Unlike time on the clock, it
// hardly depends on what else the machine does.
func (s *Server) CPUTime() (time.Duration, error) {
	stat, err := s.readProc("stat")
	if err != nil {
		return 0, err
	}
	// proc(5): utime and stime are the 12th and 13th fields after the command's name.
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	var user, system int64
	if _, err := fmt.Sscan(fields[11]+" "+fields[12], &user, &system); err != nil {
		return 0, err
	}
	const tick = 10 * time.Millisecond
	return time.Duration(user+system) * tick, nil
}

func (s *Server) readProc(name string) (string, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.process.Pid, name))
	return string(text), err
}

// Metric returns the value of a metric that has no labels.
func (s *Server) Metric(name string) (float64, error) {
	client := http.Client{Timeout: 30 * time.Second}
	response, err := client.Get(s.URL("/metrics"))
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	return numberAfter(name, string(text))
}

func numberAfter(name, text string) (float64, error) {
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == name {
			return strconv.ParseFloat(fields[1], 64)
		}
	}
	return 0, fmt.Errorf("no line for %s", name)
}
