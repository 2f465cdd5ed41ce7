package handlers

import (
	_ "embed"
	"net/http"
	"regexp"
	"strings"
)

//go:embed index.txt
var indexText string

var plainHost = regexp.MustCompile(`^[\w.:\[\]-]+$`)

// index gives help with a command that works when pasted.
func (s *Server) index(w http.ResponseWriter, r *http.Request) {
	scheme, host, authorization := "http", "127.0.0.1:8080", ""
	if r.TLS != nil {
		scheme = "https"
	}
	if plainHost.MatchString(r.Host) {
		host = r.Host
	}
	if s.config.Clients != nil {
		authorization = ` -H "Authorization: Bearer $TOKEN"`
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = strings.NewReplacer("{version}", s.config.Version, "{url}", scheme+"://"+host, "{authorization}", authorization).WriteString(w, indexText)
}
