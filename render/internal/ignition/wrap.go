package ignition

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/go-json-experiment/json"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// compress wraps the config, because Ignition reads gzip only from a source.
func compress(job *family.Job, config []byte) []byte {
	sum := sha256.Sum256(config)
	return replacedBy(job, tree.Map{}, tree.Map{
		"source":       string(quote.AppendDataURL(nil, string(family.Gzip(job, config)), false)),
		"compression":  "gzip",
		"verification": tree.Map{"hash": "sha256-" + hex.EncodeToString(sum[:])},
	})
}

// point carries the proxy and CAs itself, since the fetch comes before the config that has them.
func point(job *family.Job, url string) []byte {
	var cas []string
	for _, ca := range host.CheckCAs(job) {
		cas = append(cas, string(quote.AppendDataURL(nil, ca, job.DryRun)))
	}
	proxy := host.CheckProxy(job)
	if proxy != nil && proxy.HasPassword {
		job.Warnf(report.Field("proxy"), node.CodeLimitation, "the pointer itself holds the proxy's password, since the node needs it for the fetch")
	}
	return replacedBy(job, fetchSettings(proxy, cas, ignitionKeys), tree.Map{"source": url})
}

func replacedBy(job *family.Job, section, resource tree.Map) []byte {
	section["version"], section["config"] = specVersion(job), tree.Map{"replace": resource}
	config, _ := json.Marshal(tree.Map{"ignition": section}, json.Deterministic(true)) // it is all ASCII text
	return append(config, '\n')
}
