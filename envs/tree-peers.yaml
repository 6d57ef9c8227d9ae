# dbarts needs an R of its own.
name: rollcast-tree-peers
channels: [conda-forge]
dependencies: [r-dbarts, r-bart]
