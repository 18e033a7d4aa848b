# Prints the median seconds that C5.0 takes to fit rules to each CSV file named; the last column is the target.
suppressMessages(library(C50))
for (path in commandArgs(trailingOnly = TRUE)) {
  rows <- read.csv(path, na.strings = "", stringsAsFactors = TRUE)
  rows[[ncol(rows)]] <- factor(rows[[ncol(rows)]])
  # C5.0 fails on punctuation in names and values, and on logical columns.
  names(rows) <- paste0("c", seq_along(rows))
  for (name in names(rows)) {
    if (!is.numeric(rows[[name]])) {
      rows[[name]] <- factor(rows[[name]])
      levels(rows[[name]]) <- sprintf("v%d", seq_len(nlevels(rows[[name]])))
    }
  }
  rows <- rows[, sapply(rows, function(cells) length(unique(na.omit(cells))) > 1)]
  runs <- if (nrow(rows) > 60000) 1 else 3
  times <- replicate(runs, system.time(C5.0(rows[-ncol(rows)], rows[[ncol(rows)]], rules = TRUE))[["elapsed"]])
  cat(median(times), "\n")
}
