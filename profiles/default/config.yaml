# Rules hand their work to warm workers, so a job needs no process of its own.
force-use-threads: true
# A study is thousands of small, independent jobs.
scheduler: greedy
keep-going: true
# At most: Snakemake lowers these to the cores that it has.
set-threads: {score: 16, settle: 16}
# Files are named by their contents' key and appear whole or not at all, and rollcast holds a lock
# that a crash frees. Snakemake's own guards would only ask for repairs that are not needed.
rerun-triggers: mtime
ignore-incomplete: true
keep-incomplete: true
nolock: true
quiet: [host, progress, reason, rules]
