package family

import (
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/report"
)

// Gaps mark the places in a plan's text that are written later. Quoting never
// lets a NUL through, so no user's text can hold one.
const (
	// KubeletGap is for what follows from kubelet's settings.
	KubeletGap = "\x00kubelet"
	// RegistrationGap is for the labels and taints.
	RegistrationGap = "\x00registration"
)

// FillKubelet writes into the KubeletGap of a plan's text, if it has one.
func FillKubelet(text, kubeletText string) string {
	return strings.Replace(text, KubeletGap, kubeletText, 1)
}

// Register appends a node's labels and taints to its userdata.
type Register func(out []byte, registration kubelet.Registration) []byte

// Draft is userdata with a gap for the labels and taints, which is all that
// differs between the nodes of one pool.
type Draft struct {
	// Texts come before the gap, and Tail after it. Most are the plan's own, which
	// are not copied for each draft.
	Texts []string
	Tail  string
	// Register fills the gap. It is nil if there is none.
	Register Register
	// Check, unless nil, reports what the rest of the node does to its labels and taints.
	Check func(*report.Report, kubelet.Registration)
}

// Len returns the size of the userdata without its labels and taints.
func (d Draft) Len() int {
	size := len(d.Tail)
	for _, text := range d.Texts {
		size += len(text)
	}
	return size
}

// Append adds the whole userdata to out.
func (d Draft) Append(out []byte, registration kubelet.Registration) []byte {
	const usualGap = 1024
	out = slices.Grow(out, d.Len()+usualGap)
	for _, text := range d.Texts {
		out = append(out, text...)
	}
	if d.Register != nil {
		out = d.Register(out, registration)
	}
	return append(out, d.Tail...)
}
