package main

import (
	"errors"
	"fmt"

	"github.com/userdataserver/userdata-server/internal/server/clients"
	"github.com/userdataserver/userdata-server/internal/server/profiles"
)

type checkCommand struct {
	profilesFlag
	clientsFlag
}

func (c *checkCommand) Run() error {
	if c.Profiles == "" && c.Clients == "" {
		return errors.New("nothing to check; give --profiles DIR, --clients FILE or both")
	}
	var profilesErr, clientsErr error
	if c.Profiles != "" {
		var set *profiles.Set
		if set, profilesErr = profiles.Load(c.Profiles); profilesErr == nil {
			fmt.Printf("%s: ok (profiles: %d)\n", c.Profiles, set.Len())
		}
	}
	if c.Clients != "" {
		if _, clientsErr = clients.Load(c.Clients); clientsErr == nil {
			fmt.Printf("%s: ok\n", c.Clients)
		}
	}
	return errors.Join(profilesErr, clientsErr)
}
