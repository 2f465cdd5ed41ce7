package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/userdataserver/userdata-server/internal/base/b64"
	"github.com/userdataserver/userdata-server/render/node"
)

// Encode appends the output, in the query's format, to buffer.
func (o *Output) Encode(buffer []byte) (body []byte, contentType string) {
	switch o.query.Format {
	case Base64:
		return b64.Append(buffer, o.UserData), "text/plain; charset=utf-8"
	case JSON:
		return AppendJSON(buffer, o.envelope()), "application/json"
	case CAPI:
		return AppendJSON(buffer, o.secret()), "application/json"
	default:
		return append(buffer, o.UserData...), o.ContentType
	}
}

var readableJSON = json.JoinOptions(json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))

// AppendJSON writes a value for people at a terminal as well as programs.
func AppendJSON[T any](buffer []byte, value T) []byte {
	encoded, err := json.Marshal(value, readableJSON)
	if err != nil {
		panic(err) // only for a type that JSON can't hold
	}
	return append(append(buffer, encoded...), '\n')
}

func (o *Output) envelope() node.Envelope {
	sum := sha256.Sum256(o.UserData)
	envelope := node.Envelope{
		Family:         o.Family,
		UserDataBase64: b64.Encode(o.UserData),
		Size:           len(o.UserData),
		SHA256:         hex.EncodeToString(sum[:]),
		Warnings:       o.Warnings,
		Profiles:       o.Profiles,
		AutoscalerTags: map[string]string{},
	}
	if utf8.Valid(o.UserData) {
		envelope.UserData = string(o.UserData)
	}
	const template = "k8s.io/cluster-autoscaler/node-template/"
	for _, label := range o.Labels {
		envelope.AutoscalerTags[template+"label/"+label.Key] = label.Value
	}
	for i, taint := range o.Taints {
		if !o.repeatsTaintKey(i) {
			envelope.AutoscalerTags[template+"taint/"+taint.Key] = taint.Value + ":" + string(taint.Effect)
		}
	}
	return envelope
}

// repeatsTaintKey is false for each key's first taint, which has its strictest effect.
func (o *Output) repeatsTaintKey(i int) bool { return i > 0 && o.Taints[i-1].Key == o.Taints[i].Key }

// addWarnings adds those that the renderer can't know of, and returns the ones
// that strict makes errors.
func (o *Output) addWarnings(secrets []node.Reference) []node.Finding {
	rendered := len(o.Warnings)
	for i, taint := range o.Taints {
		if o.query.Format == JSON && o.repeatsTaintKey(i) {
			o.Warnings = append(o.Warnings, node.Finding{Code: node.CodeLimitation, Field: "taints", Message: fmt.Sprintf(
				"a tag holds one effect for a key, so autoscalerTags leaves out a taint's %s; the node gets both", taint.Effect)})
		}
	}
	if o.query.Strict && len(o.Warnings) > rendered {
		return o.Warnings
	}
	// A strict dry run is how CI checks a request, so these never fail it.
	for _, secret := range secrets {
		if o.query.DryRun {
			o.Warnings = append(o.Warnings, node.Finding{
				Code: node.CodeDryRun, Field: secret.Field, Message: "a placeholder stands in for the secret; don't launch a node with this",
			})
		}
	}
	return nil
}

// capiSecret is a Cluster API bootstrap data Secret.
type capiSecret struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string            `json:"name"`
		Namespace string            `json:"namespace,omitempty"`
		Labels    map[string]string `json:"labels,omitempty"`
	} `json:"metadata"`
	Type string            `json:"type"`
	Data map[string][]byte `json:"data"`
}

func (o *Output) secret() capiSecret {
	format := "cloud-config"
	if o.Family == "ignition" {
		format = "ignition"
	}
	secret := capiSecret{
		APIVersion: "v1", Kind: "Secret", Type: "cluster.x-k8s.io/secret",
		Data: map[string][]byte{"value": o.UserData, "format": []byte(format)},
	}
	secret.Metadata.Name, secret.Metadata.Namespace = o.query.Name, o.query.Namespace
	if o.clusterName != "" && len(content.IsLabelValue(o.clusterName)) == 0 {
		secret.Metadata.Labels = map[string]string{"cluster.x-k8s.io/cluster-name": o.clusterName}
	}
	return secret
}
