package explain

import (
	"regexp"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/httpurl"
	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/inspect"
)

// Masked stands for a token, a password, or anything that came from a secret.
const Masked = "[secret]"

// secretPath returns a path with no key in it, for a setting that came from a secret.
func secretPath(path string) string {
	if strings.HasPrefix(path, "customUserData") {
		return "customUserData" + Masked
	}
	if list, _, hasKey := strings.Cut(path, "["); hasKey {
		return list + Masked
	}
	return path
}

var (
	// freeForm matches the paths whose names are another program's, and may say that the value is secret.
	freeForm = regexp.MustCompile(`^(customUserData|kubeletFlags|kubeadm|bootstrap\.sh|Start-EKSBootstrap)`)
	// opaque matches the paths of environment variables and HTTP headers, any of which may be secret.
	opaque   = regexp.MustCompile(`^customUserData.*\.(env|environment)([.\[]|$)|^kubeletConfig\.staticPodURLHeader|^kubeletFlags\[--manifest-url-header\]`)
	urlQuery = regexp.MustCompile(`(://[^\s?]*\?)\S+`)
)

// mask hides what may be a credential in a value that didn't come from a secret.
func mask(path string, value any) any { return mapLeaves(path, value, maskLeaf) }

func maskLeaf(path string, value any) any {
	switch text, isText := value.(string); {
	case !isText, text == inspect.UnknownValue:
		return value
	case opaque.MatchString(path), freeForm.MatchString(path) && inspect.NamesSecret(path):
		return Masked
	default:
		return urlQuery.ReplaceAllString(maskCredentials(text), "${1}"+Masked)
	}
}

// mapLeaves returns a copy of a free-form value with each scalar replaced. A list's items have the list's path.
func mapLeaves(path string, value any, replace func(path string, scalar any) any) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapLeaves(path, item, replace)
		}
		return items
	case tree.Map:
		entries := tree.Map{}
		for key, item := range value {
			entries[key] = mapLeaves(inspect.ChildPath(path, key), item, replace)
		}
		return entries
	default:
		return replace(path, value)
	}
}

// maskCredentials masks the user and password of a URL.
func maskCredentials(url string) string {
	at := strings.LastIndexByte(url, '@')
	if at < 0 || !strings.Contains(url[:at], ":") || strings.HasPrefix(url[at:], "@sha256:") || strings.HasPrefix(url, Masked) {
		return url
	}
	if scheme, _, found := strings.Cut(url[:at], "://"); found {
		return scheme + "://" + Masked + url[at:]
	}
	return Masked + url[at:]
}

// maskMalformed masks all of a malformed URL, in which a password could be anywhere.
func maskMalformed(url string) string {
	if url != "" && httpurl.Parse(url) == nil {
		return Masked
	}
	return url
}
