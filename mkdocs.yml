site_name: riata
strict: true
theme: readthedocs
nav:
  - index.md
  - Guides:
      - paths.md
      - selection.md
      - ridge.md
      - tikhonov.md
      - glm.md
      - penalties.md
      - rescaled-lasso.md
      - large-data.md
      - scoring.md
  - Reference:
      - inputs.md
      - objectives.md
      - reference.md
      - cpp.md
      - model-format.md
      - benchmarks.md
      - architecture.md
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
