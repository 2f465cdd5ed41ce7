package family

import (
	"slices"

	"github.com/userdataserver/userdata-server/internal/base/memo"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Draft is userdata without the node's labels and taints. Those are what differs
// between the nodes of a scale-up, and nothing else in the userdata depends on
// them, so the rest is checked and written once.
type Draft struct {
	Head, Tail []byte
	// Fill appends what goes between the two. It is nil if nothing does.
	Fill func(out []byte, registration kubelet.Registration) []byte
}

// Gap marks the place of Fill in a script. Quoting never lets a NUL through.
const Gap = "\x00"

// prepared is all that follows from a request's options but its labels and taints.
type prepared struct {
	draft        *Draft
	findings     report.Report
	cluster      Cluster
	registration kubelet.Registration
}

func (p *prepared) Size() int {
	const perLabel = 256
	size := p.findings.Size() + perLabel*(len(p.registration.Labels)+len(p.registration.Taints))
	if p.draft != nil {
		size += 2 * (len(p.draft.Head) + len(p.draft.Tail)) // with what Fill holds
	}
	return size
}

// Run renders the job, into buffer if that has room. It returns nil once the job has failed.
func (j *Job) Run(buffer []byte) ([]byte, kubelet.Registration) {
	p := j.prepared()
	j.Add(&p.findings)
	j.Cluster = p.cluster
	var registration kubelet.Registration
	if !j.Family.Ignores {
		registration = p.registration.With(&j.Report, j.Options.Labels, j.Options.Taints)
	}
	if j.Failed() {
		return nil, registration
	}
	const typicalFill = 1024
	userdata := append(slices.Grow(buffer[:0], len(p.draft.Head)+typicalFill+len(p.draft.Tail)), p.draft.Head...)
	if p.draft.Fill != nil {
		userdata = p.draft.Fill(userdata, registration)
	}
	return append(userdata, p.draft.Tail...), registration
}

func (j *Job) prepared() *prepared {
	rest := *j.Options
	if j.Family.Ignores { // it has nothing costly to remember, and warns of labels and taints
		return j.prepare(&rest)
	}
	rest.Labels, rest.Taints = nil, nil
	kind := j.Family.Name
	if j.DryRun {
		kind += " dry run"
	}
	return memo.ByValue(j.Cache, kind, &rest, func() *prepared { return j.prepare(&rest) })
}

func (j *Job) prepare(options *node.Options) *prepared {
	job := &Job{Family: j.Family, Options: options, Cache: j.Cache, DryRun: j.DryRun}
	job.checkCommon()
	p := &prepared{draft: job.Family.Render(job)}
	p.findings, p.cluster = job.Report, job.Cluster
	if job.Kubelet != nil {
		p.registration = job.Kubelet.Registration
	}
	return p
}
