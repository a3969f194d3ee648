# Times the workloads in the JSON file named by the first argument, each in its own folder, and
# leaves result.json there. Code runs in the global environment, where models re-evaluate calls.
local({
  job <- jsonlite::read_json(commandArgs(TRUE)[1])
  if (capabilities("ICU")) icuSetCollate(locale = "en_US")
  pdf(NULL)
  run <- function(code) suppressWarnings(suppressMessages(eval(code, globalenv())))

  # The peak resident megabytes since the last reset, or 0 where the system does not keep them.
  resident_peak <- function(reset = FALSE) {
    if (!file.exists("/proc/self/clear_refs")) return(0)
    if (reset) cat("5", file = "/proc/self/clear_refs")
    as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
  }

  for (workload in job$workloads) {
    setwd(workload$folder)
    rm(list = ls(globalenv()), envir = globalenv())
    result <- tryCatch({
      set.seed(1)
      run(parse(text = workload$r_setup))
      call <- parse(text = workload$r)
      once <- function() {
        start <- Sys.time()
        eval(call, globalenv())
        as.numeric(Sys.time() - start, units = "secs")
      }
      set.seed(2)
      before <- sum(gc(reset = TRUE)[, 2])
      resident <- resident_peak(reset = TRUE)
      first <- system.time(answer <- run(call), gcFirst = FALSE)[["elapsed"]]
      resident <- resident_peak() - resident
      memory <- gc()
      count <- max(2, min(job$most_calls, job$budget %/% max(first, 1e-3)))
      list(
        seconds = median(suppressWarnings(suppressMessages(replicate(count, once())))),
        megabytes = max(sum(memory[, ncol(memory)]) - before, resident),
        answer = I(sub("^NA$", "nan", sprintf("%.17g", head(as.numeric(answer), job$answer_size))))
      )
    }, error = function(e) list(error = conditionMessage(e)))
    jsonlite::write_json(result, "result.json", auto_unbox = TRUE, digits = NA)
  }
})
