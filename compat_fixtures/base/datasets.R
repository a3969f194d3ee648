source("calls.r")
sets <- c("'airquality'", "'cars'", "'faithful'", "'iris'", "'Boston'", "'galaxies'", "'geyser'", "'mcycle'", "'Pima.te'", "'Pima.tr'",
          "'cats'", "'cpus'", "'fgl'", "'shuttle'",
          "'ethanol'", "'ethanol', package = 'lattice'", "'geyser', package = 'locfit'", "'iris', package = 'locfit'")
crossed("shown(summary(data(%s)))", sets)
