package handlers

import (
	"net/http"

	"github.com/userdataserver/userdata-server/internal/server/pipeline"
	"github.com/userdataserver/userdata-server/render"
)

func families(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(pipeline.AppendJSON(nil, map[string][]render.Family{"families": render.Families()}))
}
