package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

const clientToken = "made-up-token-for-the-benchmark-only"

var secretRef = object{"secretRef": object{"id": "bench/ca"}}

// secretsManager is a fake that has one value, and holds every call until it is released.
type secretsManager struct {
	*httptest.Server
	release func()
}

func newSecretsManager(value string) *secretsManager {
	released := make(chan struct{})
	handler := func(w http.ResponseWriter, _ *http.Request) {
		<-released
		w.Header().Set("Content-Type", "application/x-amz-json-1.1")
		_ = json.NewEncoder(w).Encode(object{"SecretString": value}) // the caller may have given up
	}
	return &secretsManager{httptest.NewServer(http.HandlerFunc(handler)), sync.OnceFunc(func() { close(released) })}
}

// withSecrets is our server with one client, which may read from the fake.
func (b *bench) withSecrets(secrets *secretsManager, flags ...string) (server.Config, error) {
	client := object{"name": "autoscaler", "token": clientToken, "secrets": []string{"bench/*"}, "profiles": []string{"*"}}
	path, err := b.writeFile("clients.yaml", workload{"clients": []object{client}}.indented())
	config := b.ours(append(flags, "--clients="+path)...)
	config.SecretsManager = secrets.URL
	return config, err
}
