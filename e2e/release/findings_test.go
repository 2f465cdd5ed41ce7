package release

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"
)

var listFindings = flag.Bool("findings", false, "with -v, list the codes and fields of findings that came or went; they fail nothing")

// findings returns the messages of a request's findings, by severity, code and field.
func (s *server) findings(r *request) (map[string]string, error) {
	query := maps.Clone(r.query)
	query.Set("format", "json")
	got, err := s.post(r, query)
	if err != nil {
		return nil, err
	}
	type finding struct{ Code, Field, Message string }
	var body struct{ Errors, Warnings []finding }
	err = json.Unmarshal([]byte(got.content), &body)
	found := map[string]string{}
	for severity, list := range map[string][]finding{"error": body.Errors, "warning": body.Warnings} {
		for _, f := range list {
			found[severity+" "+f.Code+" "+f.Field] = f.Message
		}
	}
	return found, err
}

var subscript = regexp.MustCompile(`\[[^]]*]`)

// compareFindings logs each kind of finding that only one of the servers gives, with a count and a sample.
func (p pair) compareFindings(t *testing.T, requests []*request) {
	released, current := forEach(t, requests, p.released.findings), forEach(t, requests, p.current.findings)
	counts, samples := map[string]int{}, map[string]string{}
	note := func(sign string, r *request, these, others map[string]string) {
		for key, message := range these {
			if _, both := others[key]; !both {
				kind := sign + subscript.ReplaceAllString(key, "[]")
				if counts[kind]++; counts[kind] == 1 {
					samples[kind] = fmt.Sprintf("%s: %s: %s", r.name, key, message)
				}
			}
		}
	}
	for i, r := range requests {
		note("gone: ", r, released[i], current[i])
		note("new: ", r, current[i], released[i])
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%s (%d times)\n    %s", kind, counts[kind], samples[kind])
	}
}
