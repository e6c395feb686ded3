# The subprocess that runs glmnet. client.py describes the protocol.

suppressMessages(library(glmnet))
glmnet.control(fdev = 0, devmax = 1) # never stop the path early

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
  problem$alphas <- read("alphas.f64", "double", 8)
  problem$folder <- folder
  problem
}

fit_path <- function(problem, setting) {
  # glmnet divides a Gaussian y by its standard deviation, which rescales the ridge term.
  # Every workload's y has unit variance, so the objective is the same as riata's.
  options <- list(family = problem$family, alpha = problem$l1_ratio, lambda = problem$alphas,
                  standardize = FALSE)
  if (setting$mode != "default") {
    options$type.gaussian <- c(gram = "covariance", naive = "naive")[[setting$mode]]
    options$control <- list(thresh = setting$tolerance, maxit = 1e8)
  }
  suppressWarnings(do.call(glmnet, c(alist(problem$X, problem$y), options)))
}

timed_runs <- function(problem, request) {
  seconds <- Inf
  for (run in seq_len(request$repeats)) {
    start <- Sys.time()
    fit <- fit_path(problem, request$setting)
    seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
  }
  writeBin(as.vector(rbind(fit$a0, as.matrix(fit$beta))), request$output)
  list(seconds = seconds)
}

reply <- function(message) {
  cat(jsonlite::toJSON(message, auto_unbox = TRUE, digits = NA), "\n", sep = "")
  flush(stdout())
}

invisible(glmnet(matrix(rnorm(200), 20), rnorm(20))) # load the code before any timing
requests <- file("stdin", "r")
problem <- NULL
while (length(line <- readLines(requests, n = 1))) {
  request <- jsonlite::fromJSON(line)
  if (!identical(problem$folder, request$folder)) problem <- load_problem(request$folder)
  reply(list(version = as.character(packageVersion("glmnet"))))
  reply(tryCatch(timed_runs(problem, request),
                 error = function(error) list(error = conditionMessage(error))))
}
