package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

func (b *bench) full(ctx context.Context) error {
	printRaceHeader("plain")
	for _, family := range b.families {
		if err := b.compareFull(ctx, family); err != nil {
			return err
		}
	}
	b.printVerdicts()
	return nil
}

func (b *bench) compareFull(ctx context.Context, family string) error {
	w := workloadOf(family)
	secrets := newSecretsManager(w.text("caBundle"))
	defer secrets.Close()
	secrets.release()
	full, err := b.fullEntrant(family, w, secrets)
	if err != nil {
		return err
	}
	plain := entrant{"plain", b.ours(), load{family: family, body: typical(family)}}
	if err := sameUserdata(ctx, plain, full); err != nil {
		return full.wrap(err)
	}
	results, err := b.race(ctx, plain, full)
	if err != nil {
		return err
	}
	printRace(family, results)
	share := results[1].share
	b.target(share >= fullShare, "%s, full, keeps %s of the plain rate (target: %s)", family, percent(share), percent(fullShare))
	b.judgeMemory(family+", full,", results[1].peak, loadMemory)
	return nil
}

// fullEntrant spreads a workload over a named profile, a selected profile, a
// secret and the request. The audit log goes to a file, as all of stderr does.
func (b *bench) fullEntrant(family string, w workload, secrets *secretsManager) (entrant, error) {
	cluster := workload{"options": w.only("clusterName", "clusterEndpoint", "clusterCIDR", "bootstrapToken", "kubernetesVersion").with("caBundle", secretRef)}
	pool := workload{
		"selector": object{"matchLabels": object{"workload": "batch"}},
		"options":  w.only("kubeletConfig", "customUserData"),
	}
	path, clusterErr := b.writeFile("profiles/cluster.yaml", cluster.indented())
	_, poolErr := b.writeFile("profiles/pool.yaml", pool.indented())
	config, err := b.withSecrets(secrets, "--profiles="+filepath.Dir(path))
	request := w.only("labels", "taints").with("profiles", []string{"cluster"})
	return entrant{"full", config, load{family: family, body: request.indented(), token: clientToken}}, errors.Join(clusterErr, poolErr, err)
}

// sameUserdata makes sure that the two rates are for the same output.
func sameUserdata(ctx context.Context, first, second entrant) error {
	var outputs [2][]byte
	for i, e := range []entrant{first, second} {
		s, err := server.Start(e.config)
		if err != nil {
			return err
		}
		a := post(ctx, oneShot, s.URL(e.load.path()), e.load.token, e.load.body)
		s.Stop()
		if a.status != http.StatusOK {
			return fmt.Errorf("%s: %s", a.outcome(), a.body)
		}
		outputs[i] = a.body
	}
	if !bytes.Equal(outputs[0], outputs[1]) {
		return fmt.Errorf("the userdata differs from that of %s", first.name)
	}
	return nil
}
