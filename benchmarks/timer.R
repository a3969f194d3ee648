# Measures the workloads in the JSON file named by the first argument, each in its own folder, and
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

  # Gives back the freed pages inside glibc's heap. MALLOC_TRIM_THRESHOLD_ sees to those at its end.
  maps <- if (file.exists("/proc/self/maps")) readLines("/proc/self/maps")
  glibc <- sub(".* ", "", grep("/libc[.]so[.]6$", maps, value = TRUE))
  trim_heap <- function() if (length(glibc)) .C(dyn.load(glibc[1])$malloc_trim, 0L)

  measure_memory <- function(call) {
    before <- sum(gc(reset = TRUE)[, 2])
    trim_heap()
    resident <- resident_peak(reset = TRUE)
    run(call)
    resident <- resident_peak() - resident
    counts <- gc()
    list(megabytes = max(sum(counts[, ncol(counts)]) - before, resident))
  }

  # Evenly spaced values from the first to the last.
  spread <- function(x) x[1 + (0:job$answer_steps * (length(x) - 1)) %/% job$answer_steps]

  measure_time <- function(call) {
    once <- function() {
      start <- Sys.time()
      eval(call, globalenv())
      as.numeric(Sys.time() - start, units = "secs")
    }
    first <- system.time(answer <- run(call))[["elapsed"]]
    count <- max(2, min(job$most_calls, job$budget %/% max(first, 1e-3)))
    answer <- spread(as.numeric(answer))
    gc()
    list(
      seconds = median(suppressWarnings(suppressMessages(replicate(count, once())))),
      answer = I(sub("^NA$", "nan", sprintf("%.17g", answer)))
    )
  }

  measure <- switch(job$measure, memory = measure_memory, time = measure_time)
  for (workload in job$workloads) {
    setwd(workload$folder)
    rm(list = ls(globalenv()), envir = globalenv())
    result <- tryCatch({
      set.seed(1)
      run(parse(text = workload$r_setup))
      set.seed(2)
      measure(parse(text = workload$r))
    }, error = function(e) list(error = conditionMessage(e)))
    jsonlite::write_json(result, "result.json", auto_unbox = TRUE, digits = NA)
  }
})
