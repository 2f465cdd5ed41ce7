package handlers_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-chi/chi/v5"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/userdataserver/userdata-server/internal/server/pipeline"
	"github.com/userdataserver/userdata-server/render"
)

var loaded struct {
	sync.Once
	doc *openapi3.T
	err error
}

func description(t *testing.T, router chi.Router) *openapi3.T {
	loaded.Do(func() {
		answer := httptest.NewRecorder()
		router.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
		if loaded.doc, loaded.err = openapi3.NewLoader().LoadFromData(answer.Body.Bytes()); loaded.err == nil {
			loaded.err = loaded.doc.Validate(t.Context())
		}
	})
	if loaded.err != nil {
		t.Fatal(loaded.err)
	}
	return loaded.doc
}

// checkAgainstOpenAPI checks an answer's status, headers, type and body.
func checkAgainstOpenAPI(t *testing.T, router chi.Router, request *http.Request, answer *httptest.ResponseRecorder) {
	t.Helper()
	doc, pattern := description(t, router), router.Find(chi.NewRouteContext(), request.Method, request.URL.Path)
	if pattern == "" {
		return
	}
	item := doc.Paths.Value(pattern)
	if err := openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{
			Request: request, Route: &routers.Route{Spec: doc, PathItem: item, Operation: item.GetOperation(request.Method)},
		},
		Status: answer.Code, Header: answer.Header(), Body: io.NopCloser(strings.NewReader(answer.Body.String())),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}); err != nil {
		t.Errorf("%s %s gave a %d that the description doesn't have: %v", request.Method, pattern, answer.Code, err)
	}
}

func sameSet(t *testing.T, what string, described, actual []string) {
	t.Helper()
	slices.Sort(described)
	slices.Sort(actual)
	if diff := cmp.Diff(actual, described); diff != "" {
		t.Errorf("%s (-code +description):\n%s", what, diff)
	}
}

func TestOpenAPIHasTheRoutesAndParameters(t *testing.T) {
	f := newFixture(t, "")
	doc := description(t, f.router)
	var described, served []string
	for path, item := range doc.Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	_ = chi.Walk(f.router, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if method != http.MethodHead {
			served = append(served, method+" "+route)
		}
		if method == http.MethodGet {
			f.get(route)
		}
		return nil
	})
	sameSet(t, "routes", described, served)

	var parameters, describedFamilies, families []string
	for _, parameter := range doc.Paths.Value("/v1/userdata/{family}").Post.Parameters {
		p := parameter.Value
		if p.In == "query" {
			parameters = append(parameters, p.Name)
		}
		for _, value := range p.Schema.Value.Enum {
			if p.In == "path" {
				describedFamilies = append(describedFamilies, value.(string))
			} else if answer := f.post("eks?"+p.Name+"="+value.(string), "profiles: [demo]"); strings.Contains(answer.Body.String(), "must be one of") {
				t.Errorf("%s=%s is refused", p.Name, value)
			}
		}
	}
	for _, family := range render.Families() {
		families = append(append(families, family.Name), family.Aliases...)
	}
	sameSet(t, "parameters", parameters, pipeline.Parameters())
	sameSet(t, "families", describedFamilies, families)
}

func TestTheExamplesSuitTheRequestSchema(t *testing.T) {
	schemas := description(t, newFixture(t, "").router).Components.Schemas
	validate := func(request string) error {
		var value map[string]any
		if err := yaml.Unmarshal([]byte(request), &value); err != nil {
			t.Fatal(err)
		}
		return schemas["Request"].Value.VisitJSON(value)
	}
	files, _ := filepath.Glob("../examples/*.yaml")
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		if err := validate(example(t, name)); (err == nil) == (name == "clients") { // that one is no request
			t.Errorf("%s: %v", file, err)
		}
	}
}
