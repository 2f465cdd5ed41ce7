package cloudinit

import (
	"slices"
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
		f.head, f.tail = f.write("")
	}
	return f
}

// Draft fills the gap with some texts, and leaves one after them for the labels and taints.
// Each text must end between two words.
func (f *Frame) Draft(register family.Register, texts ...string) family.Draft {
	if f.head == "" || slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, usualBoundary) }) {
		head, tail := f.write(strings.Join(texts, ""))
		return family.Draft{Texts: []string{head}, Tail: tail, Register: register}
	}
	return family.Draft{Texts: slices.Concat([]string{f.head}, texts), Tail: f.tail, Register: register}
}

// write returns the document with text in the gap, cut at the end of that text.
func (f *Frame) write(text string) (head, tail string) {
	last := f.last
	before, after, _ := strings.Cut(last.Body, family.KubeletGap)
	last.Body = before + text + after
	document := string(Write(append(slices.Clip(f.parts), last)))
	end := strings.LastIndex(document, "\n--") - len(after)
	return document[:end], document[end:]
}
