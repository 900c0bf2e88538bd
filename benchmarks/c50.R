# Writes C5.0's results on a folder of tables as its peers.csv, for accuracy.py. Needs R's C50 package.
#
#     Rscript benchmarks/c50.R FOLDER NAME...

arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
results <- lapply(arguments[-1], function(name) {
  table <- read.csv(file.path(folder, "tables", paste0(name, ".csv")), na.strings = "")
  # C5.0 passes its data through text files that some punctuation would break.
  coded <- function(column) factor(as.integer(factor(column)))
  y <- coded(table[[ncol(table)]])
  X <- data.frame(lapply(table[-ncol(table)], function(column) if (is.numeric(column)) column else coded(column)))
  folds <- strsplit(readLines(file.path(folder, "folds", paste0(name, ".txt")))[1], "")[[1]]
  scores <- sapply(unique(folds), function(fold) {
    held <- folds == fold
    tree <- C50::C5.0(X[!held, ], y[!held])
    c(mean(predict(tree, X[held, ]) == y[held]), tree$size)
  })
  data.frame(table = name, peer = "c50", accuracy = mean(scores[1, ]), mean_leaves = mean(scores[2, ]))
})
write.csv(do.call(rbind, results), file.path(folder, "peers.csv"), row.names = FALSE)
