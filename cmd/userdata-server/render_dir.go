package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/server/pipeline"
	"github.com/userdataserver/userdata-server/render/node"
)

var (
	requestExtensions = []string{".yaml", ".yml", ".json"}
	outputExtensions  = map[pipeline.Format]string{
		pipeline.Raw: ".userdata", pipeline.Base64: ".b64", pipeline.JSON: ".json", pipeline.CAPI: ".json", pipeline.Explain: ".txt",
	}
)

// renderToDir renders a request's file, or each of a folder, into --out. It writes nothing unless all succeed.
func (c *renderCommand) renderToDir(p *pipeline.Pipeline) error {
	paths, err := requestFiles(c.File)
	if err != nil {
		return err
	}
	outputs := map[string][]byte{}
	var failures []node.Finding
	for _, path := range paths {
		name, content, err := c.renderFile(p, path)
		_, taken := outputs[name]
		switch {
		case err != nil:
			failures = append(failures, findingsIn(path, err)...)
		case taken:
			failures = append(failures, findingsIn(path, fmt.Errorf("another request is also rendered to %s; rename one", name))...)
		case isSameFile(path, filepath.Join(c.Out, name)):
			failures = append(failures, findingsIn(path, errors.New("its output would overwrite it; give another folder in --out"))...)
		default:
			outputs[name] = content
		}
	}
	if len(failures) > 0 {
		return &pipeline.Error{Kind: pipeline.Invalid, Detail: "not every request renders, so nothing was written", Findings: failures}
	}
	return writeAll(c.Out, outputs)
}

func requestFiles(path string) (paths []string, err error) {
	if !isDir(path) {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		switch file := filepath.Join(path, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case isDir(file):
			warn(file + ": is a folder, so no request in it is rendered")
		case slices.Contains(requestExtensions, strings.ToLower(filepath.Ext(file))):
			paths = append(paths, file)
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no request; their names end in %s", path, strings.Join(requestExtensions, ", "))
	}
	return paths, nil
}

// renderFile returns the name and content of one request's output.
func (c *renderCommand) renderFile(p *pipeline.Pipeline, path string) (name string, content []byte, err error) {
	name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	values := c.query()
	if c.Format == string(pipeline.CAPI) && c.Name == "" {
		values.Set("name", name)
	}
	query, err := pipeline.ParseQuery(values)
	if err != nil {
		return "", nil, err
	}
	body, err := os.ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	content, err = c.render(p, query, body, path+": ")
	if c.wantsJSON() {
		query.Format = pipeline.JSON
	}
	return name + outputExtensions[query.Format], content, err
}

// findingsIn puts a file's name in front of each of an error's findings.
func findingsIn(path string, err error) []node.Finding {
	failure, ok := errors.AsType[*pipeline.Error](err)
	if !ok || len(failure.Findings) == 0 {
		return []node.Finding{{Code: node.CodeInvalid, Field: path, Message: err.Error()}}
	}
	findings := slices.Clone(failure.Findings)
	for i := range findings {
		findings[i].Field = strings.TrimSuffix(path+": "+findings[i].Field, ": ")
	}
	return findings
}

// writeAll moves the files into place only once all are on the disk. They may hold secrets, so only their owner can read them.
func writeAll(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(dir, ".rendering-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	for name, content := range files {
		if isDir(filepath.Join(dir, name)) {
			return fmt.Errorf("%s is a folder; move it away", filepath.Join(dir, name))
		}
		if err := os.WriteFile(filepath.Join(staging, name), content, 0o600); err != nil {
			return err
		}
	}
	for name := range files {
		if err := os.Rename(filepath.Join(staging, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
