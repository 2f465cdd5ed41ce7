package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"strconv"

	"github.com/userdataserver/userdata-server/internal/server/pipeline"
	"github.com/userdataserver/userdata-server/internal/server/pointer"
	"github.com/userdataserver/userdata-server/internal/server/profiles"
	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/secrets"
)

type renderCommand struct {
	Family   string `arg:"" help:"eks, nodeadm, bottlerocket, windows, ignition or custom."`
	File     string `short:"f" placeholder:"FILE" help:"The request, in JSON or YAML. The default is standard input."`
	UserData string `placeholder:"FILE" help:"Supplies customUserData."`

	// These are the server's query parameters, and are checked as those are.
	Format    string `placeholder:"raw" help:"raw, base64, json or capi."`
	Compress  string `placeholder:"never" help:"never, auto or always."`
	MaxSize   string `aliases:"maxSize" placeholder:"16384" help:"Bytes before base64. 0 lifts the limit."`
	Strict    bool   `help:"Make warnings errors."`
	DryRun    bool   `aliases:"dryRun" help:"Fetch no secret, and show a placeholder for each."`
	Name      string `help:"The Secret's name, for --format capi."`
	Namespace string `help:"The Secret's namespace, for --format capi."`
	Delivery  string `placeholder:"inline" help:"inline or pointer."`
	ExpiresAt string `aliases:"expiresAt" placeholder:"RFC3339" help:"When a pointer stops working."`
	Client    string `placeholder:"NAME" help:"The client whose grants the server checks when a pointer is fetched."`

	profilesFlag
	awsFlags
	pointerFlags
}

func (c *renderCommand) Run() error {
	if _, err := render.FamilyName(c.Family); err != nil {
		return err // before waiting for input
	}
	request := &pipeline.Request{Family: c.Family, Caller: pipeline.Operator(c.Client)}
	var err error
	if request.Query, err = pipeline.ParseQuery(c.query()); err != nil {
		return err
	}
	if c.Client != "" && !request.Query.Pointer {
		return errors.New("--client has no effect without --delivery pointer; remove it")
	}
	if err := c.readInput(request); err != nil {
		return err
	}
	p, err := c.pipeline()
	if err != nil {
		return err
	}
	output, err := p.Run(context.Background(), request)
	if err != nil {
		return err
	}
	for _, warning := range output.Warnings {
		fmt.Fprintf(os.Stderr, "warning: %s (%s)\n", warning, warning.Code)
	}
	encoded, _ := output.Encode(nil)
	_, err = os.Stdout.Write(encoded)
	return err
}

func (c *renderCommand) query() url.Values {
	values := url.Values{"strict": {strconv.FormatBool(c.Strict)}, "dryRun": {strconv.FormatBool(c.DryRun)}}
	for name, value := range map[string]string{
		"format": c.Format, "compress": c.Compress, "maxSize": c.MaxSize, "name": c.Name, "namespace": c.Namespace,
		"delivery": c.Delivery, "expiresAt": c.ExpiresAt,
	} {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values
}

func (c *renderCommand) readInput(request *pipeline.Request) (err error) {
	if c.UserData != "" {
		data, err := os.ReadFile(c.UserData)
		if err != nil {
			return err
		}
		request.UserData = string(data)
	}
	switch {
	case c.File != "" && c.File != "-":
		request.Body, err = os.ReadFile(c.File)
	case c.File == "-" || !isDevice(os.Stdin):
		request.Body, err = io.ReadAll(os.Stdin)
	case c.UserData == "":
		return errors.New("no request; give -f FILE, or pipe one in")
	}
	if c.UserData != "" && len(bytes.TrimSpace(request.Body)) == 0 {
		request.Body = []byte("{}")
	}
	return err
}

// isDevice is true of a terminal, where reading would look like a hang.
func isDevice(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

func (c *renderCommand) pipeline() (*pipeline.Pipeline, error) {
	var config pipeline.Config
	var err error
	if c.Profiles != "" {
		set, err := profiles.Load(c.Profiles)
		if err != nil {
			return nil, err
		}
		config.Profiles = func() *profiles.Set { return set }
	}
	if config.Pointers, err = c.pointers(); err != nil {
		return nil, err
	}
	if config.Pointers != nil {
		keys, err := pointer.LoadKeys(c.PointerKeys)
		if err != nil {
			return nil, err
		}
		config.Pointers.Keys = func() *pointer.Keys { return keys }
	}
	config.Secrets, err = secrets.New(secrets.Config{
		CABundle: c.AWSCABundle, ServiceEndpoints: c.AWSServiceEndpoints, Logger: slog.New(slog.DiscardHandler),
	})
	return pipeline.New(config), err
}
