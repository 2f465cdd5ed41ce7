package report

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestEveryCodeCanBeAllowed(t *testing.T) {
	source, err := os.ReadFile("../../node/finding.go")
	if err != nil {
		t.Fatal(err)
	}
	var declared []string
	for _, match := range regexp.MustCompile(`Code = "(.+)"`).FindAllSubmatch(source, -1) {
		declared = append(declared, string(match[1]))
	}
	if !slices.Equal(declared, codes) {
		t.Errorf("package node has %q, and allowances may name %q", declared, codes)
	}
}
