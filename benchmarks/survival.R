# The R side of survival.py: coxph on all the rows, or mgcv's cox.ph on each fold, timed.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
terms <- arguments[3]
options(warn = -1)
suppressPackageStartupMessages(library(if (arguments[2] == "coxph") "survival" else "mgcv", character.only = TRUE))
table <- read.csv("table.csv", stringsAsFactors = TRUE)

if (arguments[2] == "coxph") {
  model <- coxph(as.formula(paste("Surv(time, event) ~", terms)), table)
  writeBin(unname(c(coef(model), sqrt(diag(vcov(model))))), "answer")
} else {
  times <- scan("times", quiet = TRUE)
  chances <- matrix(NA, nrow(table), length(times))
  seconds <- 0
  invisible(gam(mpg ~ s(wt, k = 3), data = mtcars))  # R loads functions when they are first called.
  for (fold in unique(table$fold)) {
    test <- table[table$fold == fold, ]
    spent <- system.time(
      model <- gam(as.formula(paste("time ~", terms)), cox.ph(), table[table$fold != fold, ], weights = event),
      gcFirst = FALSE
    )
    seconds <- seconds + spent[["user.self"]] + spent[["sys.self"]]
    chances[table$fold == fold, ] <- sapply(times, function(t) predict(model, transform(test, time = t), "response"))
  }
  writeBin(c(seconds, t(chances)), "answer")
}
