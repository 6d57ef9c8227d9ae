# A key here replaces the whole of that key in a site's profile. So default-resources and config,
# which hold a site's account and partition, are left alone.
executor: slurm
jobs: 200
retries: 2  # each with more time and memory
latency-wait: 60
# The rest is as in the default profile, which says why.
scheduler: greedy
keep-going: true
rerun-triggers: mtime
ignore-incomplete: true
keep-incomplete: true
nolock: true
quiet: [host, reason, rules]
