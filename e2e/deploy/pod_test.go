package deploy

import (
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/e2e/internal/pods"
)

func (r *release) newPod(template pods.Template) *pods.Pod {
	r.t.Helper()
	return pods.New(r.t, r.ControlPlane, namespace, template)
}

// serverPod is one replica of the release's Deployment.
type serverPod struct {
	*release
	*pods.Pod
	process *harness.Process
}

// startServer returns once the readiness probe passes.
func (r *release) startServer() *serverPod {
	r.t.Helper()
	pod := r.newPod(r.deployment().Spec.Template)
	pod.Install(harness.Binary(r.t), pods.ServerPath)
	return &serverPod{r, pod, pod.Start(pods.ServerPath)}
}
