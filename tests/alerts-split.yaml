# For `promtool test rules`, which deploy/local/lint gives the rules of two releases as the chart renders them.
rule_files: [/dev/fd/3, /dev/fd/4]
evaluation_interval: 1m
tests:
  - name: the secondary release has lost its leader, and a Session is held
    interval: 1m
    input_series:
      - {series: 'baton_leader{namespace="first",pod="a"}', values: 1x10}
      - {series: 'baton_leader{namespace="second",pod="b"}', values: 0x10}
      - {series: 'baton_held_sessions{namespace="team",hold="JournalDiverged"}', values: 1x10}
    promql_expr_test:
      - expr: count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="BatonHasNoLeader",namespace="second"}', value: 1}
          - {labels: '{alertname="BatonSessionHeld",namespace="team"}', value: 1}
