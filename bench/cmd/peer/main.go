// Peer is the service that one would write from existing parts: Karpenter's
// bootstrap package, or Butane for ignition, behind net/http and encoding/json.
package main

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"strconv"

	"github.com/userdataserver/userdata-server/bench/internal/bare"
	"github.com/userdataserver/userdata-server/bench/internal/karpenter"
)

type request struct {
	karpenter.Options
	BootstrapToken string `json:"bootstrapToken"`
}

func main() {
	log.Fatal(bare.Serve(serveUserdata))
}

func serveUserdata(w http.ResponseWriter, r *http.Request) {
	var req request
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var userdata string
	var err error
	if family := r.PathValue("family"); family == "ignition" {
		userdata, err = renderIgnition(&req)
	} else {
		userdata, err = karpenter.Render(r.Context(), family, &req.Options)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	w.Header().Set("Content-Length", strconv.Itoa(len(userdata)))
	_, _ = io.WriteString(w, userdata)
}
