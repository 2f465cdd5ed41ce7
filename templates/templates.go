// Package templates holds the scripts and units that run on nodes, as files that
// an operator can read. It serves package render and has no stable API.
//
// A change to any of these files changes the userdata, and so replaces nodes.
// Comments for maintainers go in {{/* */}}, which is not sent.
package templates

import "embed"

// Files holds the templates, in text/template syntax.
//
//go:embed */*.tmpl
var Files embed.FS
