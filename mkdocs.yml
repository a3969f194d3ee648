site_name: nprpy
site_description: R's nonparametric statistics in Python, call for call and number for number
use_directory_urls: false

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, search.highlight]

extra_css: [assets/manual.css]
hooks: [tools/mkdocs_hooks.py]
not_in_nav: /notebooks/*

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warnings: false}
            heading_level: 3
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false

markdown_extensions:
  - tables
  - pymdownx.superfences
  - pymdownx.arithmatex: {generic: true}
  - toc: {permalink: true}

validation:
  omitted_files: warn
  anchors: warn

nav:
  - Getting started: index.md
  - Gallery: gallery.md
  - Guides:
      - How to: how-to.md
      - The tutorial as notebooks: notebooks/index.md
      - Porting an R script: porting.md
      - Choosing a method: choosing.md
      - The mathematics: mathematics.md
      - Formulas: formulas.md
      - scikit-learn and Dask: estimators.md
      - Testing your own port: testing.md
  - Reference:
      - R's functions and arguments: status.md
      - Results and generics: reference/results.md
      - Result classes: reference/classes.md
      - Base R: reference/base.md
      - Base R for ports: reference/port.md
      - Random numbers: reference/random.md
      - Graphics: reference/graphics.md
  - Regression:
      - Local regression: reference/locfit.md
      - Splines: reference/splines.md
      - Wavelets: reference/wavelets.md
      - Scatterplot smoothers: reference/smoothers.md
      - Exact linear smoothers: reference/exact_smoothers.md
      - Curves and bands: reference/inference.md
      - Additive models: reference/additive.md
      - Linear models: reference/linear.md
      - Measurement error: reference/measurement.md
      - Inverse problems: reference/inverse.md
      - Gaussian processes: reference/bayes.md
  - Densities:
      - Histograms and binned estimates: reference/density.md
      - Exact estimates: reference/exact_densities.md
      - Local likelihood: reference/locfit-density.md
  - Classification:
      - Trees: reference/trees.md
      - Neighbours and discriminants: reference/classify.md
      - Support vector machines: reference/svm.md
      - Plug-ins, ensembles and networks: reference/learners.md
      - Distances and scaling: reference/scaling.md
  - About:
      - Differences from R: differences.md
      - Limits: limits.md
      - Performance: performance.md
      - Architecture: architecture.md
