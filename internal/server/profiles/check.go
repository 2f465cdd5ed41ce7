package profiles

import (
	"errors"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render"
	"github.com/userdataserver/userdata-server/render/node"
)

// check renders the profile alone, and returns the faults that no request could
// mend. It must suit every family that its selector lists, or else at least one.
func (p *Profile) check(renderer *render.Renderer) []node.Finding {
	var families []string
	if p.selector != nil {
		families = p.selector.families
	}
	for _, family := range families {
		if faults := p.faultsOn(renderer, family); len(faults) > 0 {
			return faults
		}
	}
	if len(families) > 0 {
		return nil
	}
	var inBlocks, fewest []node.Finding
	first := true
	for _, family := range render.Families() {
		if family.Name == "custom" { // it ignores the options, so would pass any
			continue
		}
		faults := p.faultsOn(renderer, family.Name)
		for _, fault := range faults {
			// Only its own family reads a block such as ignition.
			if strings.HasPrefix(fault.Field, "options."+family.Name+".") {
				inBlocks = append(inBlocks, fault)
			}
		}
		if first || weight(faults) < weight(fewest) {
			fewest, first = faults, false
		}
	}
	if len(fewest) > 0 {
		return fewest
	}
	return inBlocks
}

// weight is least for the family that the profile was most likely written for.
func weight(faults []node.Finding) int {
	total := len(faults)
	for _, fault := range faults {
		if fault.Code == node.CodeWrongFormat || fault.Code == node.CodeUnsupported {
			total += 1000
		}
	}
	return total
}

func (p *Profile) faultsOn(renderer *render.Renderer, family string) []node.Finding {
	_, err := renderer.Render(family, &p.options, render.Params{MaxSize: render.NoLimit, DryRun: true})
	invalid, ok := errors.AsType[*node.InvalidError](err)
	if !ok {
		return nil
	}
	faults := slices.DeleteFunc(invalid.Findings, anotherLayerMayMend)
	for i := range faults {
		faults[i].Field = "options." + faults[i].Field
	}
	return faults
}

// completable are the fields whose rules reach across layers.
var completable = []string{
	"clusterName", "clusterEndpoint", "caBundle", "clusterCIDR", "kubeletConfig", "kubeletFlags",
	"customUserData", "proxy", "ignition.manifests.kubeconfig",
}

func anotherLayerMayMend(f node.Finding) bool {
	if f.Code == node.CodeVersion {
		return true
	}
	acrossLayers := f.Code == node.CodeRequired || f.Code == node.CodeConflict
	return acrossLayers && !strings.Contains(f.Field, ".secretRef.") &&
		slices.ContainsFunc(completable, func(field string) bool { return strings.HasPrefix(f.Field, field) })
}
