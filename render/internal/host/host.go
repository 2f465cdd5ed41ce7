// Package host checks the options that set up a machine in the same way on every
// family: the proxy, CAs, registries, files and scripts.
package host

import (
	"slices"

	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// OS is the kind of system that paths and scripts are for.
type OS int

// The operating systems.
const (
	Linux OS = iota
	Windows
)

// Host holds the checked options, each list in a fixed order.
type Host struct {
	// Proxy is nil when there is none.
	Proxy *Proxy
	// CAs holds the PEM of each trusted certificate.
	CAs        []string
	Registries []Registry
	Files      []File
	// SecretFiles are fetched by the node.
	SecretFiles []SecretFile
	Pre, Post   []string
}

// maxItems bounds each list. No list near it fits in 16 KB.
const maxItems = 500

// Check reads the job's options.
func Check(job *family.Job, os OS) *Host {
	o := job.Options
	h := &Host{}
	for field, count := range map[string]int{
		"trustedCAs": len(o.TrustedCAs), "registries": len(o.Registries), "files": len(o.Files),
		"preBootstrap": len(o.PreBootstrap), "postBootstrap": len(o.PostBootstrap),
	} {
		if !WithinLimit(job, report.Field(field), count) {
			return h
		}
	}
	h.Proxy = CheckProxy(job)
	h.CAs = CheckCAs(job)
	h.Registries = checkRegistries(job)
	h.checkFiles(job, os)
	h.Pre = checkScripts(job, report.Field("preBootstrap"), o.PreBootstrap, os, job.Family.Traps)
	h.Post = checkScripts(job, report.Field("postBootstrap"), o.PostBootstrap, os, nil)
	return h
}

// WithinLimit reports a list that is too long to be worth reading.
func WithinLimit(job *family.Job, at report.Place, count int) bool {
	if count > maxItems {
		job.Errorf(at, node.CodeTooLarge, "has over %d items; remove some", maxItems)
	}
	return count <= maxItems
}

// CheckCAs returns each trusted certificate once.
func CheckCAs(job *family.Job) []string {
	var cas []string
	for i, value := range job.Options.TrustedCAs {
		cas = append(cas, job.Certs(value, report.Field("trustedCAs").Index(i)).Each...)
	}
	slices.Sort(cas)
	return slices.Compact(cas)
}
