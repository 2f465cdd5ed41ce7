package handlers

import (
	_ "embed"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/userdataserver/userdata-server/internal/base/document"
)

// The description is kept as YAML, for people to edit. A test holds it equal to the handlers.
//
//go:embed openapi.yaml
var openAPISource []byte

var openAPIDocument = sync.OnceValue(func() []byte {
	roots, err := document.Parse(openAPISource)
	if err != nil {
		panic(err)
	}
	encoded, err := json.MarshalIndent(document.FreeForm(roots[0]), "", "  ")
	if err != nil {
		panic(err)
	}
	return append(encoded, '\n')
})

func openAPI(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(openAPIDocument())
}
