package cloudinit

import (
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/family"
)

// Frame is a document whose last part is ours, and waits for kubelet's settings.
// All the rest is written once.
type Frame struct {
	parts []Part
	last  Part
	// head and tail are the document on either side of the gap. They are empty if
	// some part holds the usual boundary.
	head, tail string
}

// NewFrame takes parts of which the last is plain text with one family.KubeletGap.
func NewFrame(parts []Part) *Frame {
	f := &Frame{parts: parts[:len(parts)-1], last: parts[len(parts)-1]}
	if chooseBoundary(parts) == usualBoundary {
		empty := f.write("")
		f.head, f.tail = empty.Head, empty.Tail
	}
	return f
}

// Draft fills the gap with some texts, and leaves one after them for the labels and taints.
func (f *Frame) Draft(register family.Register, texts ...string) family.Draft {
	head := strings.Join(append([]string{f.head}, texts...), "")
	text := head[len(f.head):]
	if f.head != "" && !strings.Contains(text, usualBoundary) {
		return family.Draft{Head: head, Tail: f.tail, Register: register}
	}
	draft := f.write(text)
	draft.Register = register
	return draft
}

func (f *Frame) write(text string) family.Draft {
	last := f.last
	last.Body = family.FillKubelet(last.Body, text+family.RegistrationGap)
	return Draft(f.parts, last, nil)
}
