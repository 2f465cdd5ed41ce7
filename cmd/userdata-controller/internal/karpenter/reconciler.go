// Package karpenter keeps spec.userData of annotated EC2NodeClasses equal to
// their rendering. Every write makes Karpenter replace nodes.
package karpenter

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	kube "sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/userdataserver/userdata-server/client"
	"github.com/userdataserver/userdata-server/cmd/userdata-controller/internal/progress"
	"github.com/userdataserver/userdata-server/cmd/userdata-controller/internal/service"
)

const workers = 4

type reconciler struct {
	// kube reads classes from the API server: a write must not rest on a stale copy.
	kube     kube.Client
	service  *service.Service
	reporter *progress.Reporter
	resync   time.Duration
}

// Setup adds the reconciler to the manager. Each class is rendered again after resync.
func Setup(mgr manager.Manager, svc *service.Service, resync time.Duration) error {
	changed := predicate.Or[kube.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	return builder.ControllerManagedBy(mgr).
		For(newNodeClass().Unstructured, builder.OnlyMetadata, builder.WithPredicates(changed)).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(&reconciler{mgr.GetClient(), svc, progress.NewReporter(mgr.GetClient(), ClassKind, resync), resync})
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	class := newNodeClass()
	if err := r.kube.Get(ctx, request.NamespacedName, class.Unstructured); kube.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if !class.managed() {
		r.reporter.Clear(request.NamespacedName)
		return reconcile.Result{}, nil
	}
	switch err := r.reconcileClass(ctx, class); {
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: time.Second}, nil
	case err != nil:
		return reconcile.Result{RequeueAfter: r.reporter.Failed(ctx, class, progress.ProblemOf(err))}, nil
	}
	r.reporter.Clear(request.NamespacedName)
	return reconcile.Result{RequeueAfter: r.resync}, nil
}

func (r *reconciler) reconcileClass(ctx context.Context, class nodeClass) error {
	family, request, err := class.request()
	if err != nil {
		return err
	}
	caller, err := r.service.AsController()
	if err != nil {
		return err
	}
	rendering, err := caller.UserData(ctx, family, request.Options, client.Params{})
	if err != nil || string(rendering.UserData) == class.userData() {
		return err
	}

	ownership := class.checkOwnership()
	if ownership != nil && !class.paused() {
		return ownership
	}
	changes := describeChanges(ctx, caller, family, []byte(class.userData()), rendering.UserData)
	warnings := slices.Concat(request.Warnings, rendering.Warnings)
	if class.paused() {
		r.reporter.Warnings(ctx, class, warnings)
		r.reporter.Event(ctx, class, corev1.EventTypeNormal, progress.UpdatePaused, "spec.userData would change: "+changes)
		return ownership
	}
	if err := r.service.Confirm(ctx, family, request.Options, rendering.UserData); err != nil {
		return err
	}
	if err := r.apply(ctx, class, rendering.UserData); err != nil {
		return err
	}
	r.reporter.Warnings(ctx, class, warnings)
	r.reporter.Event(ctx, class, corev1.EventTypeNormal, progress.UserDataUpdated, "spec.userData changed: "+changes)
	return nil
}

// apply sets the one field. The UID and the version make it fail if the class
// has changed or gone since it was checked, so forcing takes only an empty field.
func (r *reconciler) apply(ctx context.Context, class nodeClass, userData []byte) error {
	patch := newNodeClass()
	patch.SetName(class.GetName())
	patch.SetUID(class.GetUID())
	patch.SetResourceVersion(class.GetResourceVersion())
	patch.Object["spec"] = map[string]any{"userData": string(userData)}
	return r.kube.Apply(ctx, kube.ApplyConfigurationFromUnstructured(patch.Unstructured), kube.FieldOwner(progress.Controller), kube.ForceOwnership)
}
