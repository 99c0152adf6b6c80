# For playbooks that work on the runner alone: playbox run --policy policy.yml site.yml
# Whatever is not named here is denied, so there is no network, no SSH and a clean environment.
version: 1

files:
  write: [.]

# They get the same files, and no more.
programs: true

modules: [builtin]

limits:
  seconds: 3600
  output_mib: 100
  # processes: 512     # threads count too; for root, it needs a cgroup
  # memory_mib: 2048   # it needs a cgroup
  # cgroup: /sys/fs/cgroup/runner/jobs
