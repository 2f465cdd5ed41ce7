// Burst makes many calls at once with the Go client, and prints the results as
// JSON. The benchmark runs it, as Karpenter's dependencies keep that module from
// importing this one.
package main

import (
	"context"
	"flag"
	"log"
	"maps"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/userdataserver/userdata-server/client"
	"github.com/userdataserver/userdata-server/render/node"
)

type result struct {
	Nanoseconds int64  `json:"nanoseconds"`
	Error       string `json:"error"`
}

func main() {
	var config client.Config
	flag.StringVar(&config.URL, "url", "", "the server")
	flag.StringVar(&config.CAFile, "ca", "", "the server's CA")
	flag.StringVar(&config.TokenFile, "token", "", "the file with the bearer token")
	flag.IntVar(&config.Attempts, "attempts", 1, "tries for each call")
	family := flag.String("family", "nodeadm", "the family to render")
	calls := flag.Int("calls", 1000, "how many calls to make")
	flag.Parse()

	c, err := client.New(config)
	if err != nil {
		log.Fatal(err)
	}
	var request node.Options
	if err := json.UnmarshalRead(os.Stdin, &request); err != nil {
		log.Fatal(err)
	}
	results, start := make([]result, *calls), time.Now()
	var running sync.WaitGroup
	for i := range results {
		running.Go(func() {
			options := request
			options.Labels = map[string]string{}
			maps.Copy(options.Labels, request.Labels)
			options.Labels["example.com/launch"] = strconv.Itoa(i)
			options.KubeletConfig = node.KubeletConfig{"maxPods": 100 + i%151}
			if _, err := c.Render(context.Background(), *family, &options, client.Params{}); err != nil {
				results[i].Error = err.Error()
			}
			results[i].Nanoseconds = time.Since(start).Nanoseconds()
		})
	}
	running.Wait()
	if err := json.MarshalWrite(os.Stdout, results); err != nil {
		log.Fatal(err)
	}
}
