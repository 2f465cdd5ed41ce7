package host

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// StateDir holds the scripts and markers on Linux nodes.
const StateDir = "/var/lib/userdata-server"

func checkScripts(job *family.Job, at report.Place, scripts []string, os OS, traps []family.Trap) []string {
	var checked []string
	for i, script := range scripts {
		script = strings.TrimLeft(family.CleanText(script), " \t\n")
		family.CheckScript(&job.Report, script, func(int) report.Place { return at.Index(i) }, traps)
		own, language := family.Script, report.Known("a shell script")
		if os == Windows {
			own, language = family.PowerShell, "PowerShell without <powershell> tags"
		}
		switch format := family.Sniff(script); {
		case script == "":
			continue
		case !utf8.ValidString(script):
			job.Errorf(at.Index(i), node.CodeInvalid, "must be UTF-8 text")
		case format != own && format != family.Unknown, strings.HasPrefix(strings.ToLower(script), "<powershell>"):
			job.Errorf(at.Index(i), node.CodeWrongFormat, "this looks like %s, but on the %s family it must be %s",
				report.Known(format), job.Family.Name, language)
		case os == Linux && format == family.Unknown:
			script = "#!/bin/bash\nset -eo pipefail\n" + script
		}
		checked = append(checked, script)
	}
	return checked
}

// PreFiles returns the preBootstrap scripts as files on a Linux node, in order.
func (h *Host) PreFiles() []File { return scriptFiles("pre-bootstrap", h.Pre) }

// PostFiles returns the postBootstrap scripts as files on a Linux node, in order.
func (h *Host) PostFiles() []File { return scriptFiles("post-bootstrap", h.Post) }

func scriptFiles(name string, scripts []string) []File {
	var files []File
	for i, script := range scripts {
		files = append(files, File{Path: fmt.Sprintf("%s/%s/%d", StateDir, name, i), Mode: Executable, Content: script})
	}
	return files
}
