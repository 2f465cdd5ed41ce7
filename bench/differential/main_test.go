package differential

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"testing"

	"github.com/go-logr/logr"

	"github.com/userdataserver/userdata-server/bench/internal/karpenter"
	"github.com/userdataserver/userdata-server/bench/internal/server"
)

var (
	binary = flag.String("binary", "../../bin/userdata-server", "the server to test")
	seed   = flag.Uint64("seed", 1, "the seed of the generated options")

	running *server.Server
)

const eks, nodeadm, bottlerocket, windows = "eks", "nodeadm", "bottlerocket", "windows"

var families = []string{eks, nodeadm, bottlerocket, windows}

func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	if running, err = server.Start(server.Config{Command: []string{*binary, "serve"}}); err != nil {
		log.Fatalf("%v; run make build first", err)
	}
	defer running.Stop()
	m.Run()
}

type options = karpenter.Options

func asJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// refusal lists the faults of a request that we answered with 422.
type refusal struct {
	Errors []struct{ Field, Message string }
}

func (r *refusal) Error() string { return fmt.Sprint("refused: ", r.Errors) }

func renderOurs(t *testing.T, family string, o *options) (string, error) {
	t.Helper()
	return post(t, family, o)
}

// post returns our userdata for a request, or a *refusal.
func post(t *testing.T, family string, request any) (string, error) {
	t.Helper()
	response, err := http.Post(running.URL("/v1/userdata/"+family), "application/json", bytes.NewBufferString(asJSON(request)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	if response.StatusCode == http.StatusOK {
		return string(body), nil
	}
	var faults refusal
	if response.StatusCode != http.StatusUnprocessableEntity || json.Unmarshal(body, &faults) != nil {
		t.Fatalf("%s: %s", response.Status, body)
	}
	return "", &faults
}

func renderTheirs(t *testing.T, family string, o *options) (string, error) {
	t.Helper()
	encoded, err := karpenter.Render(logr.NewContext(t.Context(), logr.Discard()), family, o)
	if err != nil {
		return "", err
	}
	userdata, err := base64.StdEncoding.DecodeString(encoded)
	return string(userdata), err
}

type renderer func(t *testing.T, family string, o *options) (string, error)

// outcome is what a node gets from one renderer.
func outcome(t *testing.T, render renderer, family string, o *options) (settings, error) {
	t.Helper()
	userdata, err := render(t, family, o)
	if err != nil {
		return nil, err
	}
	s, err := read(family, userdata)
	if err != nil {
		return nil, fmt.Errorf("%w, in:\n%s", err, userdata)
	}
	return s, nil
}
