// Floor does the least that a net/http server can: it reads the body and writes
// fixed bytes, about as many as userdata has in base64.
package main

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"strconv"

	"github.com/userdataserver/userdata-server/bench/internal/bare"
)

func main() {
	answer := bytes.Repeat([]byte("A"), 3800)
	length := strconv.Itoa(len(answer))
	log.Fatal(bare.Serve(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		// Left out, these would cost the floor sniffing and chunking that ours doesn't pay.
		w.Header().Set("Content-Type", "text/plain")
		w.Header().Set("Content-Length", length)
		_, _ = w.Write(answer)
	}))
}
