# Both hooks ask git for the change themselves. pre-commit passes no deleted files, and a project may
# exclude its bundle tree from all hooks, yet either can leave a rule without tests.
- id: tollint
  name: tollint
  description: Fails on findings that the change introduces in tolerance and skip configs.
  entry: tollint hook
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: tollint-diff
  name: tollint diff
  description: Shows what the change does to each test, in test code and in rule files. Never fails.
  entry: tollint hook --diff
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: tollint-all
  name: tollint, all files
  description: Fails on any finding, old or new, whatever is staged.
  entry: tollint check
  language: python
  always_run: true
  pass_filenames: false
  stages: [manual]
  minimum_pre_commit_version: 3.2.0
