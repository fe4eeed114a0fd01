# Example rules for Prometheus. Add this file to `rule_files`.
#
# Ratios add numerators and denominators, and never average. `A and B` keeps only the CPUs that have both counts,
# so that a model which lacks one does not skew the result. origin="" leaves out demo and simulated data.
groups:
  - name: misstop-recording
    rules:
      - record: instance:misstop_l1d_miss_per_access:ratio_rate5m
        expr: |
          sum by (instance) (rate(misstop_l1d_miss_total{origin=""}[5m]) and rate(misstop_l1d_access_total{origin=""}[5m]))
          / sum by (instance) (rate(misstop_l1d_access_total{origin=""}[5m]) and rate(misstop_l1d_miss_total{origin=""}[5m]))
      - record: instance:misstop_l2_miss_per_access:ratio_rate5m
        expr: |
          sum by (instance) (rate(misstop_l2_miss_total{origin=""}[5m]) and rate(misstop_l2_access_total{origin=""}[5m]))
          / sum by (instance) (rate(misstop_l2_access_total{origin=""}[5m]) and rate(misstop_l2_miss_total{origin=""}[5m]))
      - record: instance:misstop_l3_miss_per_access:ratio_rate5m
        expr: |
          sum by (instance) (rate(misstop_l3_miss_total{origin=""}[5m]) and rate(misstop_l3_access_total{origin=""}[5m]))
          / sum by (instance) (rate(misstop_l3_access_total{origin=""}[5m]) and rate(misstop_l3_miss_total{origin=""}[5m]))
      - record: job:misstop_l3_miss_per_access:ratio_rate5m
        expr: |
          sum by (job) (rate(misstop_l3_miss_total{origin=""}[5m]) and rate(misstop_l3_access_total{origin=""}[5m]))
          / sum by (job) (rate(misstop_l3_access_total{origin=""}[5m]) and rate(misstop_l3_miss_total{origin=""}[5m]))
      - record: instance:misstop_l3_miss_per_instruction:ratio_rate5m
        expr: |
          sum by (instance) (rate(misstop_l3_miss_total{origin=""}[5m]) and rate(misstop_instructions_total{origin=""}[5m]))
          / sum by (instance) (rate(misstop_instructions_total{origin=""}[5m]) and rate(misstop_l3_miss_total{origin=""}[5m]))
      - record: instance:misstop_instructions_per_cycle:ratio_rate5m
        expr: |
          sum by (instance) (rate(misstop_instructions_total{origin=""}[5m]) and rate(misstop_cycles_total{origin=""}[5m]))
          / sum by (instance) (rate(misstop_cycles_total{origin=""}[5m]) and rate(misstop_instructions_total{origin=""}[5m]))
      - record: instance:misstop_stall_mem_per_cycle:ratio_rate5m
        expr: |
          sum by (instance) (rate(misstop_stall_mem_total{origin=""}[5m]) and rate(misstop_cycles_total{origin=""}[5m]))
          / sum by (instance) (rate(misstop_cycles_total{origin=""}[5m]) and rate(misstop_stall_mem_total{origin=""}[5m]))

  - name: misstop-alerts
    rules:
      - alert: MisstopFileStale
        expr: time() - misstop_last_tick_timestamp_seconds > 3 * misstop_tick_seconds + 60
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: misstop's file on {{ $labels.instance }} is stale
          description: >-
            It is {{ $value | humanizeDuration }} old and is still being served, so every rate reads 0.
            Restart misstop, or remove the file.
      - alert: MisstopGone
        expr: |
          count by (instance) (last_over_time(misstop_info[1h]))
          unless count by (instance) (misstop_info)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: misstop has stopped exporting on {{ $labels.instance }}
          description: See `systemctl status misstop`, and `misstop --doctor`.
      - alert: MisstopCountsMissed
        expr: max by (instance) (rate(misstop_missed_seconds_total[5m])) > 0.02
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Counters are starving or failing on {{ $labels.instance }}
          description: >-
            Some counts leave out {{ $value | humanizePercentage }} of the time, so their rates are too low.
            `misstop --doctor` says who else holds the counters.
      - alert: MisstopRecordsLost
        expr: sum by (instance) (rate(misstop_lost_records_total[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: misstop is losing records of task switches on {{ $labels.instance }}
          description: >-
            It loses {{ $value | humanize }} a second, so the counts of processes, threads and cgroups are too low.
      - alert: MisstopMemoryBound
        expr: |
          instance:misstop_stall_mem_per_cycle:ratio_rate5m > 0.5
          and avg by (instance) (rate(misstop_busy_seconds_total[5m])) > 0.25
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} spends most of its cycles waiting for loads"
          description: >-
            {{ $value | humanizePercentage }} of its cycles are stalled. `misstop --by process` shows who misses.
