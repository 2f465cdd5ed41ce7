package differential

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

const (
	setsPerFamily = 2500
	// leastEqual sets must be equal as they are, with no difference applied.
	leastEqual   = 1000
	mostFailures = 3
)

func TestGeneratedOptions(t *testing.T) {
	for _, family := range families {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			equal, failures, seen := 0, 0, map[string]int{}
			for index := range setsPerFamily {
				o := generate(family, index)
				applied, err := compare(t, o)
				if err != nil {
					t.Errorf("set %d of seed %d:\n%v\nrequest: %s", index, *seed, err, asJSON(o.options))
					if failures++; failures == mostFailures {
						t.FailNow()
					}
					continue
				}
				if len(applied) == 0 {
					equal++
				}
				for _, name := range applied {
					seen[name]++
				}
			}
			t.Logf("%d sets compared: %d equal, the rest equal but for %v", setsPerFamily, equal, seen)
			if equal < leastEqual {
				t.Errorf("only %d sets are equal as they are, want at least %d", equal, leastEqual)
			}
			for _, d := range differences {
				if slices.Contains(d.families, family) && seen[d.name] == 0 {
					t.Errorf("no set shows the difference %s", d.name)
				}
			}
		})
	}
}

// compare takes a refusal from either side for a failure: every generated set is valid.
func compare(t *testing.T, o *optionSet) (applied []string, err error) {
	t.Helper()
	theirs, theirErr := outcome(t, renderTheirs, o.family, &o.options)
	ours, ourErr := outcome(t, renderOurs, o.family, &o.options)
	if err := errors.Join(theirErr, ourErr); err != nil {
		return nil, err
	}
	want, applied := expected(o, theirs)
	if lines := diff(want, ours); len(lines) > 0 {
		return nil, errors.New(strings.Join(lines, "\n"))
	}
	return applied, nil
}
