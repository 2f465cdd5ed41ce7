package main

import (
	"errors"
	"net/url"
	"time"

	"github.com/userdataserver/userdata-server/internal/server/pipeline"
)

// The flags that several commands have.

type profilesFlag struct {
	Profiles string `env:"USERDATA_PROFILES" placeholder:"DIR" help:"Directory of profiles."`
}

type clientsFlag struct {
	Clients string `env:"USERDATA_CLIENTS" placeholder:"FILE" help:"Who may render, and with which secrets and profiles."`
}

type awsFlags struct {
	AWSCABundle         string `name:"aws-ca-bundle" env:"USERDATA_AWS_CA_BUNDLE" placeholder:"FILE" help:"CAs to trust for AWS, besides the system's."`
	AWSServiceEndpoints string `name:"aws-service-endpoints" env:"USERDATA_AWS_SERVICE_ENDPOINTS" placeholder:"LIST" help:"region:secretsmanager=URL,sts=URL;region2:..."`
}

type pointerFlags struct {
	PointerKeys   string        `env:"USERDATA_POINTER_KEYS" placeholder:"FILE" help:"For delivery=pointer: one base64 key of 32 bytes a line. The first seals, all open."`
	PublicURL     string        `env:"USERDATA_PUBLIC_URL" placeholder:"URL" help:"Where nodes reach this service."`
	PointerMaxTTL time.Duration `env:"USERDATA_POINTER_MAX_TTL" default:"24h" help:"The latest expiresAt accepted."`
}

// pointers returns them without their Keys, or nil when the flags don't set them up.
func (f pointerFlags) pointers() (*pipeline.Pointers, error) {
	if f.PointerKeys == "" && f.PublicURL == "" {
		return nil, nil
	}
	if f.PointerKeys == "" || f.PublicURL == "" {
		return nil, errors.New("--pointer-keys and --public-url go together; give both")
	}
	parsed, err := url.Parse(f.PublicURL)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Host == "" || parsed.User != nil || parsed.RawQuery+parsed.Fragment != "" {
		return nil, errors.New("--public-url must be a URL such as https://userdata.example.com, with no credentials or query")
	}
	if f.PointerMaxTTL <= 0 {
		return nil, errors.New("--pointer-max-ttl must be above zero")
	}
	return &pipeline.Pointers{PublicURL: f.PublicURL, MaxTTL: f.PointerMaxTTL}, nil
}
