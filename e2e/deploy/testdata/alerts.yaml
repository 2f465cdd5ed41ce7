# For promtool test rules. The Go test fills in $target.
rule_files: [rules.yaml]
tests:
  - name: a server with a few faults raises nothing
    interval: 1m
    input_series:
      - {series: 'up{$target, pod="a"}', values: 1x30}
      - {series: 'up{$target, pod="b"}', values: 0x30}
      - {series: 'userdata_requests_total{$target, route="userdata", family="eks", code="200"}', values: 0+100x30}
      - {series: 'userdata_requests_total{$target, route="userdata", family="eks", code="422"}', values: 0+50x30}
      - {series: 'userdata_requests_total{$target, route="userdata", family="eks", code="503"}', values: 0+5x30}
      - {series: 'userdata_requests_total{$target, route="userdata", family="windows", code="200"}', values: 0x30}
      - {series: 'userdata_request_duration_seconds_bucket{$target, le="1"}', values: 0+995x30}
      - {series: 'userdata_request_duration_seconds_bucket{$target, le="5"}', values: 0+1000x30}
      - {series: 'userdata_request_duration_seconds_bucket{$target, le="+Inf"}', values: 0+1000x30}
      - {series: 'userdata_config_valid{$target, config="profiles"}', values: 1x30}
      - {series: 'userdata_config_valid{job="another", namespace="userdata", config="profiles"}', values: 0x30}
      - {series: 'userdata_secret_lookups_total{$target, outcome="not-found"}', values: 0+1x30}
      - {series: 'userdata_log_lines_dropped_total{$target}', values: 3x30}
      - {series: 'up{$controller}', values: 1x30}
      - {series: 'userdata_controller_unrendered{$controller, kind="UserdataConfig", object="a/new", reason="WaitingForControlPlane"}', values: 1x30}
      - {series: 'userdata_controller_unrendered{$controller, kind="UserdataConfig", object="a/brief", reason="Refused"}', values: 1x5 stale}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: each fault raises its alert, once it has lasted
    interval: 1m
    input_series:
      - {series: 'up{$target, pod="a"}', values: 0x30}
      - {series: 'userdata_requests_total{$target, route="userdata", family="eks", code="200"}', values: 0+100x30}
      - {series: 'userdata_requests_total{$target, route="userdata", family="eks", code="503"}', values: 0+10x30}
      - {series: 'userdata_requests_total{$target, route="boot", family="ignition", code="403"}', values: 0+1x30}
      - {series: 'userdata_request_duration_seconds_bucket{$target, le="1"}', values: 0+980x30}
      - {series: 'userdata_request_duration_seconds_bucket{$target, le="5"}', values: 0+1000x30}
      - {series: 'userdata_request_duration_seconds_bucket{$target, le="+Inf"}', values: 0+1000x30}
      - {series: 'userdata_config_valid{$target, pod="a", config="profiles"}', values: 0x30}
      - {series: 'userdata_config_valid{$target, pod="b", config="profiles"}', values: 1x30}
      - {series: 'userdata_secret_lookups_total{$target, outcome="stale"}', values: 0+1x30}
      - {series: 'userdata_log_lines_dropped_total{$target}', values: 0+1x30}
      - {series: 'up{$controller}', values: 0x30}
      - {series: 'userdata_controller_unrendered{$controller, kind="EC2NodeClass", object="default", reason="Refused"}', values: 1x30}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 2m, exp_samples: []}
      - expr: sum by (alertname, severity, family, config, outcome, object) (ALERTS{alertstate="firing", namespace="userdata"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="UserdataServerDown", severity="critical"}', value: 1}
          - {labels: '{alertname="UserdataServerFailing", severity="critical"}', value: 1}
          - {labels: '{alertname="UserdataServerRefusing", severity="warning", family="ignition"}', value: 1}
          - {labels: '{alertname="UserdataServerSlow", severity="warning"}', value: 1}
          - {labels: '{alertname="UserdataServerConfigInvalid", severity="warning", config="profiles"}', value: 1}
          - {labels: '{alertname="UserdataServerSecretsUnreachable", severity="warning", outcome="stale"}', value: 1}
          - {labels: '{alertname="UserdataServerLogStuck", severity="warning"}', value: 1}
          - {labels: '{alertname="UserdataControllerDown", severity="critical"}', value: 1}
          - {labels: '{alertname="UserdataControllerUnrendered", severity="warning", object="default"}', value: 1}

  - name: no pod at all counts as down
    interval: 1m
    promql_expr_test:
      - expr: sum by (alertname) (ALERTS{alertstate="firing", namespace="userdata"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="UserdataServerDown"}', value: 1}
          - {labels: '{alertname="UserdataControllerDown"}', value: 1}
