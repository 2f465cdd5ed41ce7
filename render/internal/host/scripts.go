package host

import (
	"strings"
	"unicode/utf8"

	"github.com/userdataserver/userdata-server/render/internal/customdata"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/script"
	"github.com/userdataserver/userdata-server/render/node"
)

// Step is a script that runs before or after the join.
type Step struct {
	Script string
	At     report.Place
}

func checkSteps(r *report.Report, at report.Place, scripts []string, target Target) []Step {
	var steps []Step
	for i, text := range scripts {
		text = strings.TrimLeft(customdata.CleanText(text), " \t\n")
		script.Check(r, text, func(int) report.Place { return at.Index(i) }, target.Traps)
		own, language := customdata.Script, report.Known("a shell script")
		if target.OS == Windows {
			own, language = customdata.PowerShell, "PowerShell without <powershell> tags"
		}
		switch format := customdata.Sniff(text); {
		case text == "":
			continue
		case !utf8.ValidString(text):
			r.Errorf(at.Index(i), node.CodeInvalid, "must be UTF-8 text")
		case format != own && format != customdata.Unknown, strings.HasPrefix(strings.ToLower(text), "<powershell>"):
			r.Errorf(at.Index(i), node.CodeWrongFormat, "this looks like %s, but on the %s family it must be %s",
				report.Known(format), target.Family, language)
		case target.OS == Linux && format == customdata.Unknown:
			text = "#!/bin/bash\nset -eo pipefail\n" + text
		}
		steps = append(steps, Step{text, at.Index(i)})
	}
	return steps
}
