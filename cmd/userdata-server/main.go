// Command userdata-server renders the userdata that makes an EC2 instance join a
// Kubernetes cluster, over HTTP or from the command line.
package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"
)

// version is set by the linker in release builds.
var version string

type commands struct {
	VersionFlag kong.VersionFlag `name:"version" hidden:""`

	Serve   serveCommand   `cmd:"" default:"withargs" help:"Run the service. This is the default."`
	Render  renderCommand  `cmd:"" help:"Render one request to standard output, with no server."`
	Check   checkCommand   `cmd:"" help:"Validate profiles and a clients file."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

func main() {
	command := kong.Parse(&commands{},
		kong.Vars{"version": "userdata-server " + buildVersion()},
		kong.Name("userdata-server"),
		kong.Description("Renders the userdata that makes an EC2 instance join a Kubernetes cluster."),
	)
	if err := command.Run(); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintln(os.Stderr, "error:", line)
		}
		os.Exit(1)
	}
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("userdata-server", buildVersion())
	return err
}

// buildVersion falls back on the module's version, which go install records.
func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}
