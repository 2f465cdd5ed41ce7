package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/internal/base/jsonenc"
	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

type importCommand struct {
	Files    []string `arg:"" name:"file" help:"Userdata, the output of aws eks describe-cluster, a kubeconfig, EC2NodeClasses and NodePools, or an eksctl ClusterConfig. - is standard input."`
	To       string   `placeholder:"FAMILY" help:"The requests' family. The default is that of each pool."`
	Launcher string   `placeholder:"self" help:"self, managed-node-group or karpenter."`
	Out      string   `placeholder:"DIR" help:"Write NAME.yaml there for each pool, in place of a YAML stream on standard output."`
	Format   string   `enum:"yaml,json" default:"yaml" help:"yaml, or json for the route's answer."`
	Strict   bool     `help:"Fail if anything can't be carried over."`
}

func (c *importCommand) Run() error {
	if c.Out != "" && c.Format == "json" {
		return errors.New("--out writes YAML files; remove it or --format")
	}
	files := make([]render.ImportFile, len(c.Files))
	for i, name := range c.Files {
		data, err := readFileOrStdin(name)
		if err != nil {
			return err
		}
		if files[i].Data = data; name != "-" {
			files[i].Name = name
		}
	}
	imported, err := render.New().Import(files, render.ImportParams{To: c.To, Launcher: node.Launcher(c.Launcher), Strict: c.Strict})
	if err != nil {
		return err
	}
	writeFindings(os.Stderr, "warning", imported.Warnings)
	if c.Format == "json" {
		_, err = os.Stdout.Write(jsonenc.Indented(imported))
		return err
	}
	documents := make([][]byte, len(imported.Requests))
	for i, named := range imported.Requests {
		if documents[i], err = requestYAML(named.Request); err != nil {
			return fmt.Errorf("%s: %w", named.Name, err)
		}
		if c.Out == "" && len(documents) > 1 {
			documents[i] = append([]byte("# "+named.Name+"\n"), documents[i]...)
		}
	}
	if c.Out != "" {
		return c.writeFiles(imported.Requests, documents)
	}
	_, err = os.Stdout.Write(bytes.Join(documents, []byte("---\n")))
	return err
}

func (c *importCommand) writeFiles(requests []node.NamedRequest, documents [][]byte) error {
	target := func(i int) string { return filepath.Join(c.Out, requests[i].Name+".yaml") }
	for i := range requests {
		existing, err := os.Stat(target(i))
		for _, name := range c.Files {
			if input, _ := os.Stat(name); err == nil && os.SameFile(existing, input) {
				return fmt.Errorf("%s would be written over; choose another --out", name)
			}
		}
	}
	if err := os.MkdirAll(c.Out, 0o750); err != nil {
		return err
	}
	for i, text := range documents {
		if err := os.WriteFile(target(i), text, 0o600); err != nil { // it may hold a secret
			return err
		}
		fmt.Println(target(i))
	}
	return nil
}

// requestYAML writes a request as people do, with each taint on one line.
func requestYAML(options *node.Options) ([]byte, error) {
	root, err := document.Tree(options)
	if err != nil {
		return nil, err
	}
	for key, value := range document.Entries(root) {
		for i, item := range value.Content {
			if key.Value == "taints" && node.ParseTaint(options.Taints[i].String()) == options.Taints[i] {
				*item = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: options.Taints[i].String()}
			}
		}
	}
	return document.YAML(root)
}
