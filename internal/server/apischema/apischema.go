// Package apischema holds the JSON Schemas of a request, a profile and the
// server's answers. They are generated from the Go types and their doc comments,
// by generate_test.go, and a test fails while they are out of date.
package apischema

import _ "embed"

//go:generate go test . -update

// JSON is the components.schemas object of the OpenAPI description.
//
//go:embed schemas.json
var JSON []byte
