package karpenter

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/userdataserver/userdata-server/cmd/userdata-controller/internal/service"
)

// describeChanges names the settings that differ, and gives no values, as more
// people read Events than secrets. The service reads the old settings back from
// the userdata, so the controller has nothing to remember.
func describeChanges(ctx context.Context, caller *service.Caller, family string, before, after []byte) string {
	digest := fmt.Sprintf("new SHA-256 %.6x", sha256.Sum256(after))
	old, err := settingsOf(ctx, caller, family, before)
	var current map[string]any
	if err == nil {
		current, err = settingsOf(ctx, caller, family, after)
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "can't compare settings")
		return "the settings could not be compared; " + digest
	}
	return compareSettings(old, current) + "; " + digest
}

// settingsOf maps each setting's path to its value.
func settingsOf(ctx context.Context, caller *service.Caller, family string, userData []byte) (map[string]any, error) {
	settings := map[string]any{}
	if len(userData) == 0 {
		return settings, nil
	}
	report, err := caller.Inspect(ctx, family, userData)
	if err != nil {
		return nil, err
	}
	for _, setting := range report.Settings {
		settings[setting.Path] = setting.Value
	}
	return settings, nil
}

func compareSettings(old, current map[string]any) string {
	var changes []string
	for _, path := range slices.Sorted(maps.Keys(current)) {
		if value, existed := old[path]; !existed {
			changes = append(changes, path+" added")
		} else if !reflect.DeepEqual(value, current[path]) {
			changes = append(changes, path+" changed")
		}
	}
	for _, path := range slices.Sorted(maps.Keys(old)) {
		if _, kept := current[path]; !kept {
			changes = append(changes, path+" removed")
		}
	}
	if len(changes) == 0 {
		return "only a masked value or the layout differs"
	}
	return strings.Join(changes, ", ")
}
