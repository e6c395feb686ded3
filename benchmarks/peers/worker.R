# The subprocess that runs glmnet or leaps. client.py describes the protocol.

peer <- commandArgs(trailingOnly = TRUE)[1]
suppressMessages(library(peer, character.only = TRUE))

load_problem <- function(folder) {
  read <- function(name, type, size) {
    file <- file.path(folder, name)
    readBin(file, type, n = file.size(file) / size, size = size)
  }
  problem <- jsonlite::fromJSON(file.path(folder, "problem.json"))
  values <- read("values.f64", "double", 8)
  problem$X <- if (problem$sparse) {
    new("dgCMatrix", x = values, Dim = problem$shape,
        i = read("indices.i32", "integer", 4), p = read("indptr.i32", "integer", 4))
  } else {
    matrix(values, nrow = problem$shape[1])
  }
  problem$y <- read("y.f64", "double", 8)
  if (problem$family == "cox") {
    columns <- matrix(problem$y, ncol = 2)
    problem$y <- survival::Surv(columns[, 1], columns[, 2])
  }
  problem$alphas <- read("alphas.f64", "double", 8)
  problem$folder <- folder
  problem
}

fit_path <- function(problem, setting) {
  # glmnet divides a Gaussian y by its standard deviation, which rescales the ridge term.
  # Every elastic-net workload's y has unit variance, so the objective is the same as riata's.
  options <- list(family = problem$family, alpha = problem$l1_ratio, lambda = problem$alphas,
                  standardize = isTRUE(problem$options$standardize))
  options$weights <- problem$options$sample_weight
  options$lower.limits <- if (isTRUE(problem$options$positive)) 0 else problem$options$lower
  options$upper.limits <- problem$options$upper
  if (problem$family == "cox") options$cox.ties <- "breslow" # the cheaper, and there are no ties
  if (setting$mode != "default") {
    options$type.gaussian <- c(gram = "covariance", naive = "naive")[[setting$mode]]
    options$control <- list(thresh = setting$tolerance, maxit = 1e8)
  }
  arguments <- c(alist(problem$X, problem$y), options)
  if (is.null(problem$folds)) return(suppressWarnings(do.call(glmnet, arguments)))
  suppressWarnings(do.call(cv.glmnet, c(arguments, list(foldid = problem$folds + 1))))$glmnet.fit
}

path_rows <- function(fit) {
  betas <- if (is.list(fit$beta)) fit$beta else list(fit$beta)
  intercepts <- matrix(if (is.null(fit$a0)) 0 else fit$a0, length(betas), length(fit$lambda))
  do.call(rbind, lapply(seq_along(betas), \(k) rbind(intercepts[k, ], as.matrix(betas[[k]]))))
}

if (peer == "glmnet") {
  glmnet.control(fdev = 0, devmax = 1) # never stop the path early
  invisible(glmnet(matrix(rnorm(200), 20), rnorm(20))) # load the code before any timing
  solve <- fit_path
  answer <- path_rows
} else {
  solve <- function(problem, setting) {
    regsubsets(problem$X, problem$y, nvmax = ncol(problem$X), really.big = TRUE)
  }
  answer <- function(fit) fit$ress[-1, 1] / fit$nn
}

timed_runs <- function(problem, request) {
  seconds <- Inf
  for (run in seq_len(request$repeats)) {
    start <- Sys.time()
    fit <- solve(problem, request$setting)
    seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
  }
  writeBin(as.vector(answer(fit)), request$output)
  list(seconds = seconds)
}

reply <- function(message) {
  cat(jsonlite::toJSON(message, auto_unbox = TRUE, digits = NA), "\n", sep = "")
  flush(stdout())
}

requests <- file("stdin", "r")
problem <- NULL
while (length(line <- readLines(requests, n = 1))) {
  request <- jsonlite::fromJSON(line)
  if (!identical(problem$folder, request$folder)) problem <- load_problem(request$folder)
  reply(list(version = as.character(packageVersion(peer))))
  reply(tryCatch(timed_runs(problem, request),
                 error = function(error) list(error = conditionMessage(error))))
}
