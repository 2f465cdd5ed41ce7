// Command karpenter-merge prints the userdata that Karpenter would launch a node
// with, so that tests can boot it without compiling Karpenter into themselves.
//
//	karpenter-merge FAMILY < options.json
//
// The options are those of karpenter.Options. Their customUserData stands for
// the EC2NodeClass's userData.
package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"log"
	"os"

	"github.com/userdataserver/userdata-server/bench/internal/karpenter"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: karpenter-merge FAMILY < options.json")
	}
	var options karpenter.Options
	decoder := json.NewDecoder(os.Stdin)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&options); err != nil {
		return err
	}
	encoded, err := karpenter.Render(context.Background(), args[0], &options)
	if err != nil {
		return err
	}
	userdata, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(userdata)
	return err
}
