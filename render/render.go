// Package render turns a Kubernetes node's options into the userdata that makes
// an EC2 instance join its cluster.
//
// It is pure: it uses no network, clock or file, and the same options always give
// the same bytes. Profiles and secrets are the server's business; to use a secret
// here, resolve node.Options.References first.
package render

import (
	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/internal/base/memo"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Values for Params.MaxSize.
const (
	// EC2Limit is the most that EC2 takes, in bytes before base64.
	EC2Limit = 16384
	// NoLimit lifts the limit.
	NoLimit = -1
)

// Compression says when to compress.
type Compression string

// The compression settings.
const (
	CompressNever Compression = "never"
	// CompressAuto compresses only output that is over the limit.
	CompressAuto   Compression = "auto"
	CompressAlways Compression = "always"
)

// Params say how to render. The zero value suits EC2.
type Params struct {
	// MaxSize is in bytes before base64. Zero means EC2Limit.
	MaxSize int
	// Compress defaults to CompressNever.
	Compress Compression
	// Strict turns warnings into errors, those that later releases add included.
	Strict bool
	// DryRun puts a visible placeholder where a secret has not been fetched.
	DryRun bool
	// PointerURL asks for small userdata that makes the node fetch the rest from
	// this URL, which the caller must serve. The options are checked all the same.
	PointerURL string
	// Buffer saves an allocation. If it has room it is overwritten, and the result's
	// UserData may lie in it.
	Buffer []byte
}

// Result is rendered userdata.
type Result struct {
	// Family is the family's own name, even if an alias was given.
	Family string
	// UserData holds the bytes that the node reads. The EC2 API takes base64 of them.
	UserData    []byte
	ContentType string
	Warnings    []node.Finding
	// Labels and Taints are the node's, those in custom data included, in order.
	Labels []Label
	Taints []node.Taint
}

// Label is a node label.
type Label struct{ Key, Value string }

// Renderer remembers costly parses, such as of a CA or of Butane, in a few
// megabytes. It is safe for concurrent use, and its output never depends on what
// it remembers.
type Renderer struct {
	cache *memo.Cache
}

// New returns a Renderer.
func New() *Renderer { return &Renderer{memo.New()} }

// Parse reads options from JSON or YAML. An unknown field, or one of the wrong
// type, gives a *node.InvalidError, and the options then hold the rest.
func Parse(data []byte) (*node.Options, error) {
	var options node.Options
	err := document.Decode(data, &options)
	return &options, err
}

// Render returns userdata for a family, and leaves the options unchanged. The
// error is an *UnknownFamilyError, or a *node.InvalidError with every fault.
func (r *Renderer) Render(familyName string, options *node.Options, params Params) (*Result, error) {
	f, err := findFamily(familyName)
	if err != nil {
		return nil, err
	}
	job := &family.Job{Family: f, Options: options, Cache: r.cache, DryRun: params.DryRun}
	checkParams(job, params)
	userdata, registration := job.Run(params.Buffer)
	result := &Result{Family: f.Name, UserData: userdata, ContentType: f.ContentType}
	if !job.Failed() {
		deliver(job, result, params)
	}
	if params.Strict {
		job.Errors = append(job.Errors, job.Warnings...)
	}
	if job.Failed() {
		return nil, &node.InvalidError{Findings: job.Faults()}
	}
	result.Warnings = report.Sorted(job.Warnings)
	result.Labels, result.Taints = make([]Label, len(registration.Labels)), make([]node.Taint, len(registration.Taints))
	for i, label := range registration.Labels {
		result.Labels[i] = Label{label.Key, label.Value}
	}
	for i, taint := range registration.Taints {
		result.Taints[i] = taint.Taint
	}
	return result, nil
}
