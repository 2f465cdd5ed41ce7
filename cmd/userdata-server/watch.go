package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/userdataserver/userdata-server/handlers"
	"github.com/userdataserver/userdata-server/internal/server/reload"
)

const pollInterval = 2 * time.Second

// watcher keeps files loaded until its context ends.
type watcher struct {
	ctx     context.Context
	log     *slog.Logger
	metrics *handlers.Metrics
}

// watch loads a value now, and again whenever its files change. It returns a
// function that gives the last good one.
func watch[T any](w watcher, name string, load func() (*T, error), paths func(*T) []string) (func() *T, error) {
	value, err := reload.New(load, paths)
	if err != nil {
		return nil, err
	}
	w.metrics.ConfigLoaded(name)
	go value.Run(w.ctx, pollInterval, func(err error) {
		if w.metrics.ConfigReloaded(name, err); err != nil {
			w.log.Error("reload failed; the last good version stays in use", "config", name, "error", err)
		} else {
			w.log.Info("reloaded", "config", name)
		}
	})
	return value.Current, nil
}

func fixedPaths[T any](paths ...string) func(*T) []string {
	return func(*T) []string { return paths }
}
