package main

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

// pointerMemory is the target while large answers are written.
const pointerMemory server.MiB = 192

// pointerLoad is nodes that fetch ignition pointers, whose profile holds one large file.
type pointerLoad struct {
	name                      string
	nodes, pointers, fileSize int
	// slow nodes wait a phase before they read.
	slow bool
}

func (b *bench) pointers(ctx context.Context) error {
	printHeader("Pressure", "Answers", "Time to the last", "Server's CPU time", "Peak memory")
	for _, l := range []pointerLoad{
		{"1,000 nodes at once, one pointer, a 200 KB file", 1000, 1, 200_000, false},
		{"300 slow nodes, one pointer, a 900 KB file", 300, 1, 900_000, true},
		{"300 slow nodes, each with its own pointer to that file", 300, 300, 900_000, true},
	} {
		if err := b.fetchPointers(ctx, l); err != nil {
			return fmt.Errorf("%s: %w", l.name, err)
		}
	}
	b.printVerdicts()
	return nil
}

var bootPath = regexp.MustCompile(`/v1/boot/[\w-]+`)

func (b *bench) fetchPointers(ctx context.Context, l pointerLoad) error {
	const line = "a line of a large file, with spaces = and signs\n"
	file := object{"path": "/etc/large.conf", "content": strings.Repeat(line, l.fileSize/len(line))}
	dir, err := b.writeFiles("pointers", map[string][]byte{
		"keys": []byte(strings.Repeat("A", 43) + "="), "profiles/large.yaml": workload{"options": object{"files": []object{file}}}.indented(),
	})
	if err != nil {
		return err
	}
	config := b.ours("--profiles="+dir+"/profiles", "--pointer-keys="+dir+"/keys", "--public-url=https://boot.example.com")
	paths, err := issuePointers(ctx, config, l.pointers)
	if err != nil {
		return err
	}
	s, err := server.Start(config) // another replica, with cold caches
	if err != nil {
		return err
	}
	defer s.Stop()
	start := time.Now()
	all := together(l.nodes, func(i int) answer {
		a := fetchAsNode(ctx, s, paths[i%len(paths)], l.slow, start)
		if a.succeeded() && len(a.body) < l.fileSize {
			a = answer{err: fmt.Errorf("only %d bytes", len(a.body))}
		}
		a.body = nil
		return a
	})()
	cpu, err := s.CPUTime()
	if err != nil {
		return err
	}
	peak, err := s.PeakMemory()
	printRow(l.name, all, all.latency(1), cpu, peak)
	if l.pointers == 1 {
		b.require(all.all(answer.succeeded), "%s: all are served", l.name)
	} else {
		b.require(all.all(func(a answer) bool { return a.succeeded() || a.shed() }), "%s: each gets 200, or 503 with Retry-After", l.name)
	}
	b.judgeMemory(l.name+": the server", peak, pointerMemory)
	return err
}

func issuePointers(ctx context.Context, config server.Config, count int) ([]string, error) {
	s, err := server.Start(config)
	if err != nil {
		return nil, err
	}
	defer s.Stop()
	url := s.URL("/v1/userdata/ignition?delivery=pointer&expiresAt=" + time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	body := workloadOf("ignition").with("profiles", []string{"large"}).compact()
	paths := make([]string, count)
	for i := range paths {
		a := post(ctx, oneShot, url, "", numbered(body, i))
		if paths[i] = string(bootPath.Find(a.body)); paths[i] == "" {
			return nil, fmt.Errorf("no pointer in %s: %s", a.outcome(), a.body)
		}
	}
	return paths, nil
}

func fetchAsNode(ctx context.Context, s *server.Server, path string, slow bool, start time.Time) answer {
	var dialer net.Dialer
	if slow {
		// With loopback's huge segments and buffers, the kernel would take the whole answer at once.
		dialer.Control = func(_, _ string, socket syscall.RawConn) error {
			return socket.Control(func(fd uintptr) {
				_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 1400)
				_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 32<<10)
			})
		}
	}
	conn, err := dialer.DialContext(ctx, "tcp", s.Address)
	if err != nil {
		return answer{err: err}
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(oneShot.Timeout))
	if _, err := fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: bench\r\n\r\n", path); err != nil {
		return answer{err: err}
	}
	if slow {
		sleep(ctx, phase)
	}
	return exchange(conn, nil, start)
}
