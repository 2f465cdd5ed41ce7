package inspect

import (
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/shell"
	"github.com/userdataserver/userdata-server/render/node"
)

// This file turns the scripts that we generate for cloud-init back into options.
// It goes by the files that they write, so their wording is free to change.

// isGenerated reports whether a script starts as templates/linux/helpers.sh.tmpl has ours start.
func isGenerated(script string) bool {
	return strings.HasPrefix(script, "#!/bin/bash\n# shellcheck disable=SC1003,SC1091,")
}

// plumbing is the programs that generated scripts run for their own ends.
var plumbing = []string{
	".", "[", "base64", "break", "continue", "echo", "exec", "exit", "export", "flock", "install", "mkdir", "printf", "return", "rm", "set", "sleep", "source",
	"systemctl", "test", "touch", "true", "update-ca-certificates", "update-ca-trust",
}

// readGenerated takes our scripts out of the parts. readOwn, unless nil, reads a
// command that is the family's own, and reports whether it was one.
func (r *reader) readGenerated(readOwn func(*shell.Command, report.Place) bool) {
	var files []writtenFile
	r.Parts = slices.DeleteFunc(r.Parts, func(part Part) bool {
		if isGenerated(part.Body) {
			files = append(files, r.readGeneratedScript(part.Body, part.Doc.Line, readOwn)...)
		}
		return isGenerated(part.Body)
	})
	// Steps that must outlast a reboot are in a script that one of those writes.
	for _, file := range slices.Clone(files) {
		if isOurs(file.path) && !stepPath.MatchString(file.path) && isGenerated(file.content) {
			files = append(files, r.readGeneratedScript(file.content, func(int) report.Place { return file.at }, readOwn)...)
		}
	}
	r.readFiles(files)
}

func (r *reader) readGeneratedScript(script string, line func(int) report.Place, readOwn func(*shell.Command, report.Place) bool) []writtenFile {
	// With their definitions blanked, our functions' calls are listed in place of their bodies.
	text, functions := []byte(script), map[string]bool{}
	for _, s := range shell.Statements(script) {
		for i := s.Span.Start; i < s.Span.End && s.Function != ""; i++ {
			if functions[s.Function] = true; text[i] != '\n' {
				text[i] = ' '
			}
		}
	}
	commands, err := r.parse(string(text))
	if err != nil {
		r.Errorf(line(1), node.CodeSyntax, "this generated script was changed and can't be read (%s); render it again", err.Error())
		r.lose(line(1), "the rest of this script can't be read")
	}
	var files []writtenFile
	for _, c := range commands {
		at := line(c.Line)
		switch name := c.Name(); {
		case name == "fetch_secret" && len(c.Args) > 5:
			files = append(files, writtenFile{path: c.Args[1], mode: c.Args[2], secret: fetchedSecret(c.Args[3], c.Args[4], c.Args[5:]), at: at})
		case name == "install" && len(c.Writes()) == 1:
			write := c.Writes()[0]
			files = append(files, writtenFile{path: write.Path, mode: write.Mode, content: write.Content, at: at})
		case readOwn != nil && readOwn(&c, at):
		case name == "", functions[name], isOurs(c.Args[0]):
		case !slices.Contains(plumbing, name), name == "echo" && len(c.Writes()) > 0 && !isOurs(c.Writes()[0].Path):
			r.lose(at, "this "+shell.Show(name)+" was added to a generated script; put it in preBootstrap or postBootstrap")
		}
	}
	return files
}

func fetchedSecret(jsonKey, region string, options []string) *node.SecretRef {
	ref := &node.SecretRef{JSONKey: jsonKey, Region: region, FetchOn: node.FetchOnNode}
	fields := map[string]*string{"--secret-id": &ref.ID, "--version-stage": &ref.VersionStage, "--version-id": &ref.VersionID, "--endpoint-url": &ref.Endpoint}
	for _, option := range options {
		if name, value, _ := strings.Cut(option, "="); fields[name] != nil {
			*fields[name] = value
		}
	}
	return ref
}
