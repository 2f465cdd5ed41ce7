package kubelet

import (
	"cmp"
	"strings"

	"github.com/userdataserver/userdata-server/internal/tree"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Taint is a node taint and where it was given.
type Taint struct {
	node.Taint
	At report.Place
}

func compareTaints(a, b Taint) int {
	return cmp.Or(strings.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect))
}

// AddTaint checks a taint that has one place, such as a flag, and adds it to the layer.
func (l *Layer) AddTaint(r *report.Report, taint Taint) {
	l.addTaint(r, taint, func(string) report.Place { return taint.At })
}

func (l *Layer) addTaint(r *report.Report, taint Taint, at func(part string) report.Place) {
	checkKeyAndValue(r, taint.Key, taint.Value, at)
	switch taint.Effect {
	case node.NoSchedule, node.PreferNoSchedule, node.NoExecute:
	case "":
		r.Errorf(at("effect"), node.CodeRequired,
			"a taint needs an effect: NoSchedule, PreferNoSchedule or NoExecute, as in key=value:NoSchedule")
	default:
		r.Errorf(at("effect"), node.CodeInvalid, "effect %q must be NoSchedule, PreferNoSchedule or NoExecute", string(taint.Effect))
	}
	l.taints = append(l.taints, taint)
}

// addConfigTaints takes the items of registerWithTaints.
func (l *Layer) addConfigTaints(r *report.Report, items []any, at report.Place) {
	for i, item := range items {
		fields, _ := item.(tree.Map)
		itemAt := at.Index(i)
		if fields["timeAdded"] != nil {
			r.Errorf(itemAt.Child("timeAdded"), node.CodeInvalid, "kubelet refuses a taint with timeAdded; remove it")
		}
		l.addTaint(r, Taint{At: itemAt, Taint: node.Taint{
			Key:    tree.As[string](fields, "key"),
			Value:  tree.As[string](fields, "value"),
			Effect: node.Effect(tree.As[string](fields, "effect")),
		}}, itemAt.Child)
	}
}
