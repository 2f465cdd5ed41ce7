// Package custom returns the custom data, byte for byte.
package custom

import (
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Family is the custom family.
var Family = &family.Family{
	Name:        "custom",
	ContentType: "application/octet-stream",
	Supports:    family.Supports{family.CustomUserData: {Note: "byte for byte"}},
	Ignores:     true,
	Render:      render,
	Placeholder: func(text string) string { return text },
}

func render(job *family.Job) *family.Draft {
	var userdata []byte
	var from string
	job.EachCustom(func(field, text string, _ bool) {
		// Data of an unknown format can't be joined, and none may be dropped.
		if from != "" {
			job.Errorf(report.Field(field), node.CodeConflict, "the custom family can't merge this with %s; give only one", from)
		}
		userdata, from = []byte(text), field
	})
	if from == "" {
		job.Errorf(report.Field("customUserData"), node.CodeRequired, "give the data that the custom family returns")
	}
	return &family.Draft{Head: userdata}
}
