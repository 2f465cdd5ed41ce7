package harness

import "testing"

func TestVerifyUnitsFails(t *testing.T) {
	t.Parallel()
	for message, dropIn := range map[string]string{
		"Typo":            "[Service]\nTypo=1",
		"specifiers":      "[Service]\nEnvironment=A=%40",
		"/no/such":        "[Service]\nExecStartPre=/no/such",
		"missing.service": "[Unit]\nRequires=missing.service",
	} {
		wantFailure(t, message, func(t testing.TB) {
			root := NewRoot(t)
			root.StandInUnit("a.service")
			root.WriteFile("/etc/systemd/system/a.service.d/a.conf", dropIn, 0o644)
			root.VerifyUnits("a.service")
		})
	}
}
