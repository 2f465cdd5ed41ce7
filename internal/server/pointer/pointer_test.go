package pointer

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	oldKey = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="
	newKey = "AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQE="
	// storedToken is version 1, under oldKey. Every later release must open it.
	storedToken = "ARddGszeWpoyQwqQ6lXZqY184CaHZsP157EnWd0I2uG-RkAlkZx-UdVYF5rajj2oLc_DephU9HcouTp2AfVPj3YkX24K8zLlP5pYjo6CQZLOwmSjiI81mkUiEnkX9qoDo-jfnUeQ"
)

var (
	claims = Claims{Family: "eks", Client: "autoscaler", Expires: 2000, Request: []byte(`{"profiles":["demo"]}`)}
	before = time.Unix(1999, 0)
)

func loadKeys(t testing.TB, content string) (*Keys, error) {
	path := filepath.Join(t.TempDir(), "keys")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadKeys(path)
}

func keysOf(t testing.TB, content string) *Keys {
	keys, err := loadKeys(t, content)
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func TestRotation(t *testing.T) {
	both := keysOf(t, "# rotated\r\n"+newKey+"\r\n"+oldKey+"\r\n")
	if got, err := both.Open(storedToken, before); err != nil || !cmp.Equal(got, claims) {
		t.Errorf("got %+v, %v", got, err)
	}
	token, _ := both.Seal(claims)
	if again, _ := keysOf(t, newKey).Seal(claims); again != token {
		t.Errorf("the first key alone gives %s, not %s", again, token)
	}
	if _, err := keysOf(t, oldKey).Open(token, before); !errors.Is(err, ErrInvalid) {
		t.Errorf("with the key gone: %v", err)
	}
}

func TestRefusals(t *testing.T) {
	keys := keysOf(t, oldKey)
	if _, err := keys.Open(storedToken, time.Unix(2000, 0)); !errors.Is(err, ErrExpired) {
		t.Errorf("at its expiry: %v", err)
	}
	for i := range storedToken {
		altered := []byte(storedToken)
		if altered[i] = 'A'; storedToken[i] == 'A' {
			altered[i] = 'B'
		}
		for _, token := range []string{string(altered), storedToken[:i]} {
			if _, err := keys.Open(token, before); !errors.Is(err, ErrInvalid) {
				t.Errorf("%s: %v", token, err)
			}
		}
	}
	var noise strings.Builder
	for range 400 {
		noise.WriteString(rand.Text())
	}
	if _, err := keys.Seal(Claims{Request: []byte(`"` + noise.String() + `"`)}); !errors.Is(err, ErrTooLong) {
		t.Errorf("a long request: %v", err)
	}
}

func TestBadKeyFiles(t *testing.T) {
	for content, want := range map[string]string{"": "holds no key", oldKey + "\nc2hvcnQ=": "line 2"} {
		if _, err := loadKeys(t, content); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "c2hvcnQ") {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	keys := keysOf(f, oldKey)
	f.Add(storedToken)
	f.Fuzz(func(t *testing.T, token string) {
		if got, err := keys.Open(token, before); err == nil && !cmp.Equal(got, claims) {
			t.Fatalf("opened a token that was never sealed: %+v", got)
		}
	})
}
