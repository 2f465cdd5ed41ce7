package foreign

import (
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	for text, want := range map[string]Kind{
		`{"cluster": {"name": "a", "endpoint": "https://e"}}`: DescribeCluster,
		"kind: Config\nclusters: []":                          Kubeconfig,
		"kind: NodePool\n---\nkind: EC2NodeClass":             NodePool,
		"kind: List\nitems: []":                               List,
		"\ufeff#!/bin/bash\necho":                             Userdata,
		"clusterName: a\nignition: {variant: fcos}\nlables:":  "",
		"{": "",
	} {
		if got := Hint([]byte(text)); (got == "") != (want == "") || !strings.Contains(got, string(want)) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
