package differential

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const (
	typeScript      = "text/x-shellscript"
	typeCloudConfig = "text/cloud-config"
	typeBoothook    = "text/cloud-boothook"
	typeNodeConfig  = "application/node.eks.aws"

	// bootstrapStep stands in the list of scripts for the one that calls bootstrap.sh.
	bootstrapStep = "(bootstrap)"
	runcmdStep    = "(runcmd)"
)

type part struct {
	mediaType, filename string
	appendsLists        bool
	// raw is what nodeadm reads. text is what cloud-init does, after the transfer encoding.
	raw, text string
}

func readParts(userdata string) ([]part, error) {
	message, err := mail.ReadMessage(strings.NewReader(userdata))
	if err != nil {
		return nil, err
	}
	_, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	if err != nil {
		return nil, err
	}
	var parts []part
	for reader := multipart.NewReader(message.Body, parameters["boundary"]); ; {
		next, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			return parts, nil
		} else if err != nil {
			return nil, err
		}
		p, err := readPart(next)
		if err != nil {
			return nil, err
		}
		p.filename = cmp.Or(p.filename, fmt.Sprintf("part-%03d", len(parts)+1))
		parts = append(parts, p)
	}
}

func readPart(source *multipart.Part) (part, error) {
	raw, err := io.ReadAll(source)
	if err != nil {
		return part{}, err
	}
	p := part{filename: source.FileName(), appendsLists: strings.Contains(source.Header.Get("Merge-Type"), "list(append)"), raw: string(raw)}
	var parameters map[string]string
	if p.mediaType, parameters, err = mime.ParseMediaType(source.Header.Get("Content-Type")); err != nil {
		return part{}, err
	}
	p.filename = cmp.Or(p.filename, parameters["name"]) // as Python's get_filename
	if source.Header.Get("Content-Transfer-Encoding") == "base64" {
		decoded, err := base64.StdEncoding.DecodeString(p.raw)
		p.text = string(decoded)
		return p, err
	}
	// cloud-init on Python 3 corrupts whatever isn't ASCII in any other part.
	p.text = strings.Map(func(c rune) rune {
		if c > unicode.MaxASCII {
			return '?'
		}
		return c
	}, p.raw)
	return p, nil
}

// effectiveType goes by the first line where cloud-init does.
func (p part) effectiveType() string {
	if p.mediaType == typeScript || p.mediaType == "text/plain" {
		for start, mediaType := range map[string]string{"#!": typeScript, "#cloud-config": typeCloudConfig, "#cloud-boothook": typeBoothook} {
			if strings.HasPrefix(strings.TrimSpace(p.text), start) {
				return mediaType
			}
		}
	}
	return p.mediaType
}

// readCloudInit records the boothooks, the merged cloud-config, and the scripts
// in the order that they run.
func (s settings) readCloudInit(parts []part) error {
	scripts, config, boothooks := map[string]string{}, map[string]any{}, 0
	for _, p := range parts {
		switch p.effectiveType() {
		case typeScript:
			scripts[p.filename] = p.text
		case typeBoothook:
			boothooks++
			s[fmt.Sprint("boothook/", boothooks)] = p.text
		case typeCloudConfig:
			if err := mergeCloudConfig(config, p); err != nil {
				return err
			}
		case typeNodeConfig: // not cloud-init's
		default:
			s["ignored/"+p.filename] = p.text
		}
	}
	s.merge("cloud-config", config)
	if config["runcmd"] != nil {
		scripts["runcmd"] = runcmdStep
	}
	for i, name := range slices.Sorted(maps.Keys(scripts)) {
		s[scriptPath(i)] = scripts[name]
	}
	return nil
}

func mergeCloudConfig(config map[string]any, p part) error {
	var next map[string]any
	if err := yaml.Unmarshal([]byte(p.text), &next); err != nil {
		return err
	}
	for key, value := range next {
		earlier, wasList := config[key].([]any)
		if later, isList := value.([]any); wasList && isList && p.appendsLists {
			value = slices.Concat(earlier, later)
		}
		config[key] = value
	}
	return nil
}

func scriptPath(index int) string { return fmt.Sprint("script/", index+1) }

func (s settings) scripts() []string {
	var scripts []string
	for s[scriptPath(len(scripts))] != "" {
		scripts = append(scripts, s[scriptPath(len(scripts))])
	}
	return scripts
}
