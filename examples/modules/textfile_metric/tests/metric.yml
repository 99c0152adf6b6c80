- name: writes sorted, escaped labels
  task:
    textfile_metric:
      path: "{{ scratch }}/release.prom"
      name: release_info
      help: What is deployed.
      labels: {version: '2.1 "final"', app: shop}
  files:
    release.prom: |
      # HELP release_info What is deployed.
      # TYPE release_info gauge
      release_info{app="shop",version="2.1 \"final\""} 1

- name: withdraws a metric
  given:
    release.prom: "release_info 1\n"
  task:
    textfile_metric: {path: "{{ scratch }}/release.prom", name: release_info, state: absent}
  files:
    release.prom: null

- name: refuses a bad name
  task:
    textfile_metric: {path: "{{ scratch }}/release.prom", name: release-info}
  fails: not the name of a metric

- name: passes on what the machine says
  task:
    textfile_metric: {path: "{{ scratch }}/absent/release.prom", name: release_info}
  fails: absent
