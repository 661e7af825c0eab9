site_name: vegan
theme: {name: readthedocs, highlightjs: false}
strict: true
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}

nav:
  - Tutorial: index.md
  - How to: [tables.md, sampling.md, judging.md, files.md, images.md, gold.md, training.md, devices.md, wandb.md, subclassing.md, serving.md]
  - Methods: [method.md, method-joint.md, method-questions.md, method-images.md, papers.md]
  - Measurements: [results-tables.md, results-images.md, results-gold.md, results-paper.md, speed.md]
  - api.md
  - architecture.md

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options: {show_root_heading: true, show_source: false, heading_level: 3, merge_init_into_class: true}
