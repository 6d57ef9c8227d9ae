# Read the folder's .in files as variables, run a peer's script, and write its list `out`.
for (file in Sys.glob("*.in")) assign(sub(".in$", "", file), drop(as.matrix(read.table(file))))
cpu <- function(work) sum(system.time(work)[1:2])
out <- list()
set.seed(1)
source(commandArgs(trailingOnly = TRUE))
for (name in names(out)) {
  write.table(out[[name]], paste0(name, ".out"), row.names = FALSE, col.names = FALSE)
}
