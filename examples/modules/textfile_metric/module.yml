format: 1
modules:
  - name: textfile_metric
    summary: Publishes a gauge through the textfile collector of Prometheus's node exporter.
    description: The file is replaced atomically, so a scrape never sees half of it.
    check_mode: true
    parameters:
      path: {type: path, required: true, description: "The metric's own file, ending in `.prom`."}
      name: {required: true, description: The metric's name.}
      help: {description: What it measures.}
      labels: {type: dict, default: {}, description: Its labels.}
      value: {type: float, default: 1, description: Its value.}
      state: {choices: [present, absent], default: present, description: Whether to publish it.}
    examples: |
      - textfile_metric:
          path: /var/lib/prometheus/node-exporter/release.prom
          name: shop_release_info
          labels: {version: "{{ release }}"}
    needs:
      write: [$path]
