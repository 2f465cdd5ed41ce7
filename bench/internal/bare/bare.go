// Package bare runs the servers that ours is measured against.
package bare

import (
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
)

// Serve answers until the process is ended. It logs its address and counts its
// allocations as userdata-server does, so that one harness drives all three.
func Serve(userdata http.HandlerFunc) error {
	address := flag.String("listen", "127.0.0.1:0", "the address to serve on")
	flag.Parse()
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		return err
	}
	slog.New(slog.NewJSONHandler(os.Stderr, nil)).Info("listening", "address", listener.Addr().String())

	mux := http.NewServeMux()
	mux.Handle("POST /v1/userdata/{family}", userdata)
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		fmt.Fprintln(w, "go_memstats_mallocs_total", stats.Mallocs)
	})
	return http.Serve(listener, mux)
}
