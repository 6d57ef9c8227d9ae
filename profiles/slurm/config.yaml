executor: slurm
jobs: 200
retries: 2  # each with more time and memory
latency-wait: 60
default-resources: {runtime: 30, mem_mb: 2000}
config:
  batch_minutes: 10  # of fits in one job; 0 gives each fit a job of its own
# The rest is as in the default profile, which says why.
scheduler: greedy
keep-going: true
rerun-triggers: mtime
ignore-incomplete: true
keep-incomplete: true
nolock: true
quiet: [host, reason, rules]
