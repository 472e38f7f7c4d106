# Usage: Rscript maps.R FOLDER FAMILY K...   It adds mgcv's surface at each new place, for each k.
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(file.path(arguments[1], "rows.csv"))
new <- read.csv(file.path(arguments[1], "new.csv"))
scores <- sapply(as.integer(arguments[-(1:2)]), function(k) {
  fit <- mgcv::gam(y ~ s(lat, lon, k = k), family = arguments[2], data = rows, method = "REML")
  predict(fit, new)
})
write.csv(scores, file.path(arguments[1], "scores.csv"), row.names = FALSE)
