// Command launch-template renders a node's userdata and stores it as a new
// version of an EC2 launch template, unless the latest version has it already.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/userdataserver/userdata-server/client"
	"github.com/userdataserver/userdata-server/render/node"
)

var (
	server    = flag.String("server", "http://127.0.0.1:8080", "the userdata-server's URL")
	tokenFile = flag.String("token-file", "", "a file with a bearer token")
	caFile    = flag.String("ca-file", "", "the server's CA")
	profile   = flag.String("profile", "demo", "the profile that describes the cluster")
	team      = flag.String("team", "payments", "the nodes' team label")
	template  = flag.String("template", "", "the launch template's name")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	userdata, err := client.New(client.Config{URL: *server, TokenFile: *tokenFile, CAFile: *caFile})
	if err != nil {
		return err
	}
	envelope, err := userdata.Render(ctx, "nodeadm", &node.Options{
		Profiles: []string{*profile},
		Labels:   map[string]string{"team": *team},
	}, client.Params{})
	if err != nil {
		return err
	}
	for _, warning := range envelope.Warnings {
		log.Println("warning:", warning)
	}

	awsConfig, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return err
	}
	version, err := store(ctx, ec2.NewFromConfig(awsConfig), envelope)
	if err != nil {
		return err
	}
	fmt.Println(version)
	return nil
}

// store returns the number of the version that has the userdata. The same
// request gives the same bytes, so a new version always means a real change.
func store(ctx context.Context, api *ec2.Client, envelope *node.Envelope) (int64, error) {
	described, err := api.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateName: template, Versions: []string{"$Latest"},
	})
	if err != nil {
		return 0, err
	}
	for _, latest := range described.LaunchTemplateVersions {
		if aws.ToString(latest.LaunchTemplateData.UserData) == envelope.UserDataBase64 {
			return aws.ToInt64(latest.VersionNumber), nil
		}
	}
	created, err := api.CreateLaunchTemplateVersion(ctx, &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateName: template,
		SourceVersion:      aws.String("$Latest"),
		VersionDescription: aws.String("userdata sha256:" + envelope.SHA256),
		LaunchTemplateData: &types.RequestLaunchTemplateData{UserData: &envelope.UserDataBase64},
	})
	if err != nil {
		return 0, err
	}
	return aws.ToInt64(created.LaunchTemplateVersion.VersionNumber), nil
}
