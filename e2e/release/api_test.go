package release

import (
	"go/types"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

const module = "github.com/userdataserver/userdata-server"

// importable lists the release's packages that another module can import.
var importable = []string{"./client", "./handlers", "./render", "./render/node", "./secrets", "./templates"}

func TestAPIOnlyGains(t *testing.T) {
	current := loadAPI(t, checkout)
	for path, released := range loadAPI(t, releasedTree(t)) {
		for _, change := range apidiff.Changes(released, current[path]).Changes {
			if !change.Compatible && (path != module+"/handlers" || !concernsOnlyInternalTypes(change.Message)) {
				t.Errorf("%s: %s", path, change.Message)
			}
		}
	}
}

func loadAPI(t *testing.T, dir string) map[string]*types.Package {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes}, importable...)
	check(t, err)
	api := map[string]*types.Package{}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			t.Fatalf("loading %s in %s: %v", pkg.ID, dir, pkg.Errors)
		}
		api[pkg.PkgPath] = pkg.Types
	}
	return api
}

var internalType = regexp.MustCompile(regexp.QuoteMeta(module) + `/internal/[\w/]+\.\w+`)

// concernsOnlyInternalTypes reports whether apidiff's message is about a type
// under internal/, or about one such type taking another's place. No outside
// program can name those.
func concernsOnlyInternalTypes(message string) bool {
	subject, change, _ := strings.Cut(internalType.ReplaceAllString(message, "INTERNAL"), ": ")
	before, after, changed := strings.Cut(strings.TrimPrefix(change, "changed from "), " to ")
	return strings.Contains(subject, "INTERNAL") || changed && before == after && strings.Contains(before, "INTERNAL")
}
