# The R side of responses.py: fits one model to each fold in a folder, and times the fits alone.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
method <- arguments[2]
terms <- arguments[3]
levels <- as.numeric(strsplit(arguments[4], ",")[[1]])
limit <- as.numeric(arguments[5])
options(warn = -1)
package <- if (method %in% c("qgam", "gamlss")) method else "mgcv"
suppressPackageStartupMessages(library(package, character.only = TRUE))

table <- read.csv("table.csv", stringsAsFactors = TRUE)
whole <- as.formula(paste("y ~", terms))
columns <- setdiff(names(table), c("y", "fold"))
numbers <- columns[!sapply(table[columns], is.factor)]

# Each recipe fits, and returns a function that predicts.
by_mgcv <- function(family) function(train) {
  fitter <- if (nrow(train) < 2000) function(...) gam(..., method = "REML") else function(...) bam(..., discrete = TRUE)
  model <- fitter(whole, family = family(), data = train, drop.unused.levels = FALSE)
  function(test) predict(model, test, type = "response")
}

recipes <- list(
  negative_binomial = by_mgcv(function() nb()),
  gamma = by_mgcv(function() Gamma("log")),
  tweedie = by_mgcv(function() tw()),
  qgam = function(train) {
    # The second formula lets the learning rate follow the spread, as the package advises.
    model <- tryCatch(
      mqgam(list(whole, as.formula(paste("~", terms))), train, levels),
      error = function(error) if (grepl("time limit", error$message)) stop(error) else mqgam(whole, train, levels)
    )
    function(test) sapply(levels, function(level) qdo(model, level, predict, newdata = test))
  },
  gamlss = function(train) {
    rich <- numbers[sapply(train[numbers], function(x) length(unique(x)) > 10)]
    curves <- paste(c(sprintf("pb(%s)", rich), setdiff(columns, rich)), collapse = " + ")
    family <- if (min(table$y) > 0) "BCTo" else "JSU"
    fit <- function(spread, skew) do.call(gamlss, list(
      reformulate(curves, "y"), reformulate(spread), reformulate(skew),
      family = family, data = train, control = gamlss.control(c.crit = 0.01, trace = FALSE)
    ))
    # The richest model can diverge, and a user would then try a simpler one.
    model <- tryCatch(fit(curves, columns), error = function(error) fit(columns, "1"))
    function(test) {
      p <- predictAll(model, test[columns], data = train)
      sapply(levels, function(level) get(paste0("q", family))(level, p$mu, p$sigma, p$nu, p$tau))
    }
  }
)

# R loads functions when they are first called. No timed fit should pay for that.
if (package != "gamlss") invisible(mgcv::bam(mpg ~ s(wt, k = 3), data = mtcars))

predictions <- matrix(NA, nrow(table), max(length(levels), 1))
seconds <- 0
for (fold in unique(table$fold)) {
  test <- table$fold == fold
  setTimeLimit(cpu = limit, transient = TRUE)
  time <- system.time(predictor <- recipes[[method]](table[!test, ]), gcFirst = FALSE)
  setTimeLimit()
  seconds <- seconds + time[["user.self"]] + time[["sys.self"]]
  predictions[test, ] <- predictor(table[test, ])
}
writeBin(c(seconds, t(predictions)), "answer")
