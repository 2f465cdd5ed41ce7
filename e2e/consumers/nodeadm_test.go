package consumers_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"strings"
	"testing"

	nodeadm "github.com/awslabs/amazon-eks-ami/nodeadm/api/v1alpha1"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
)

const nodeConfigType = "application/node.eks.aws"

// decodeNodeConfigs reads the parts that nodeadm would: those of its type at the
// top level. It also returns the fields that its API types don't have.
func decodeNodeConfigs(t *testing.T, userdata []byte) (configs []nodeadm.NodeConfig, unknown []string) {
	t.Helper()
	message, err := mail.ReadMessage(bytes.NewReader(userdata))
	expect.NoError(t, err)
	_, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	expect.NoError(t, err)
	for parts := multipart.NewReader(message.Body, parameters["boundary"]); ; {
		next, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return configs, unknown
		}
		expect.NoError(t, err)
		mediaType, _, err := mime.ParseMediaType(next.Header.Get("Content-Type"))
		expect.NoError(t, err)
		if mediaType != nodeConfigType {
			continue
		}
		body, err := io.ReadAll(next)
		expect.NoError(t, err)
		body, err = yaml.YAMLToJSONStrict(body)
		expect.NoError(t, err)
		var config nodeadm.NodeConfig
		findings, err := strictjson.UnmarshalStrict(body, &config)
		expect.NoError(t, err)
		expect.Equal(t, "type", config.GroupVersionKind(), nodeadm.GroupVersion.WithKind("NodeConfig"))
		configs = append(configs, config)
		for _, finding := range findings {
			unknown = append(unknown, finding.Error())
		}
	}
}

func TestNodeadmDecodesTheNodeConfig(t *testing.T) {
	t.Parallel()
	each(t, spread(t, "nodeadm"), func(t *testing.T, r request) {
		configs, unknown := decodeNodeConfigs(t, r.render(t, "nodeadm"))
		expect.Equal(t, "unknown fields", unknown, nil)
		if len(configs) == 0 {
			t.Fatal("found no NodeConfig")
		}
		ca, err := base64.StdEncoding.DecodeString(r.text("caBundle"))
		expect.NoError(t, err)
		last := configs[len(configs)-1].Spec
		expect.Equal(t, "cluster", last.Cluster, nodeadm.ClusterDetails{
			Name: r.text("clusterName"), APIServerEndpoint: r.text("clusterEndpoint"), CertificateAuthority: ca, CIDR: r.text("clusterCIDR"),
		})
		expect.Equal(t, "local storage", string(last.Instance.LocalStorage.Strategy), r.text("instanceStorePolicy"))
	})
}

func TestNodeadmFindsCustomNodeConfigs(t *testing.T) {
	t.Parallel()
	const toml = "# grüße ’\nversion = 2\n"
	config := "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {containerd: {config: " + toJSON(t, toml) + "}}\n"
	each(t, map[string]string{
		"bare":            config,
		"CRLF":            strings.ReplaceAll(config, "\n", "\r\n"),
		"nested":          multipartOf("OUT", multipartOf("IN", mimePart(nodeConfigType, config))),
		"typed as text":   multipartOf("B", mimePart("text/plain", config)),
		"gzip and base64": multipartOf("B", base64Part("application/x-gzip", gzipped(t, config))),
	}, func(t *testing.T, data string) {
		configs, unknown := decodeNodeConfigs(t, minimal(t).with(object{"customUserData": data}).render(t, "nodeadm"))
		expect.Equal(t, "unknown fields", unknown, nil)
		var got []string
		for _, config := range configs {
			got = append(got, config.Spec.Containerd.Config)
		}
		expect.Equal(t, "containerd config of each NodeConfig", got, []string{toml, ""})
	})
}

// The last API types that were published as a module predate this one field.
func TestNodeadmTypesLackOnlyTheEnvironment(t *testing.T) {
	t.Parallel()
	_, unknown := decodeNodeConfigs(t, everyHostOption(t, "nodeadm").render(t, "nodeadm"))
	expect.Equal(t, "unknown fields", unknown, []string{`unknown field "spec.instance.environment"`})
}
