# Called by speed.py with a CSV file. It prints the seconds that the fit took, reading aside.
suppressMessages(library(mgcv))
rows <- read.csv(commandArgs(trailingOnly = TRUE)[1], stringsAsFactors = TRUE)
features <- setdiff(names(rows), "y")
is_factor <- sapply(rows[features], is.factor)
labels <- c(features[is_factor], sprintf("s(%s)", features[!is_factor]))
formula <- reformulate(labels, "y")
took <- system.time(bam(formula, family = binomial, data = rows, discrete = TRUE, nthreads = 1))
cat(took[["elapsed"]])
