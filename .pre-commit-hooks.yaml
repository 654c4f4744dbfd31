- id: bearings-check
  name: Bearings, the memory files
  description: Validate the project's memory files as they will be committed.
  entry: bearings check
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
- id: bearings-check-staged
  name: Bearings, the staged change
  description: Refuse a change that rewrites append-only memory.
  entry: bearings check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
