# The chart replaces $target with the labels of the controller's pods.
- alert: UserdataControllerDown
  expr: max by (namespace, job) (up{$target}) == 0 or absent(up{$target})
  for: 3m
  labels: {severity: critical}
  annotations:
    summary: No replica of the controller is up, so new Machines wait and join tokens lapse.
- alert: UserdataControllerUnrendered
  # A new cluster's control plane can take longer than this, and is no fault of ours.
  expr: max by (namespace, job, kind, object) (userdata_controller_unrendered{$target, reason!="WaitingForControlPlane"})
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: The userdata of the {{ $labels.kind }} {{ $labels.object }} is missing or not kept current. kubectl describe says why.
