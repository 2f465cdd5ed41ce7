package harness

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config"
	ignitionerrors "github.com/coreos/ignition/v2/config/shared/errors"
	latest "github.com/coreos/ignition/v2/config/v3_7_experimental"
	"github.com/coreos/ignition/v2/config/v3_7_experimental/types"
	vreport "github.com/coreos/vcontext/report"
	"github.com/vincent-petithory/dataurl"
)

// IgnitionConfig is a config of any spec version, as Ignition holds it.
type IgnitionConfig = types.Config

// Remote gives the body of each URL that a config may fetch.
type Remote map[string]string

// ParseIgnition reads a config with Ignition's own parser, and fails the test
// on any finding, warnings included. As on a node, the configs that it merges
// or is replaced by are fetched and take effect.
func ParseIgnition(t testing.TB, userdata []byte, remote Remote) IgnitionConfig {
	t.Helper()
	parsed, report, err := config.Parse(userdata)
	// Ignition warns of an http:// proxy for https, which is how nearly all proxies work.
	report.Entries = slices.DeleteFunc(report.Entries, func(entry vreport.Entry) bool {
		return entry.Message == ignitionerrors.ErrInsecureProxy.Error()
	})
	if err != nil || len(report.Entries) > 0 {
		t.Fatalf("Ignition has findings (error: %v):\n%v", err, report)
	}
	references := parsed.Ignition.Config
	if references.Replace.Source != nil {
		return ParseIgnition(t, remote.Fetch(t, references.Replace), remote)
	}
	for _, child := range references.Merge {
		parsed = latest.Merge(parsed, ParseIgnition(t, remote.Fetch(t, child), remote))
	}
	return parsed
}

// Fetch returns a resource's content, decompressed and checked against its hash.
func (remote Remote) Fetch(t testing.TB, resource types.Resource) []byte {
	t.Helper()
	if resource.Source == nil {
		return nil
	}
	content := remote.download(t, *resource.Source)
	if valueOr(resource.Compression, "") == "gzip" {
		reader, err := gzip.NewReader(bytes.NewReader(content))
		check(t, err)
		content, err = io.ReadAll(reader)
		check(t, err)
	}
	if want := resource.Verification.Hash; want != nil {
		got := fmt.Sprintf("sha512-%x", sha512.Sum512(content))
		if strings.HasPrefix(*want, "sha256-") {
			got = fmt.Sprintf("sha256-%x", sha256.Sum256(content))
		}
		if !strings.EqualFold(got, *want) {
			t.Fatalf("%.80s has hash %s, but the config expects %s", *resource.Source, got, *want)
		}
	}
	return content
}

func (remote Remote) download(t testing.TB, url string) []byte {
	t.Helper()
	if strings.HasPrefix(url, "data:") {
		decoded, err := dataurl.DecodeString(url)
		check(t, err)
		return decoded.Data
	}
	body, ok := remote[url]
	if !ok {
		t.Fatalf("the config fetches %s, which the test doesn't provide", url)
	}
	return []byte(body)
}

func valueOr[T any](pointer *T, fallback T) T {
	if pointer == nil {
		return fallback
	}
	return *pointer
}
