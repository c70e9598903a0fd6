- id: decided-verify
  name: decided verify
  description: Check that the specs, the plans and the decision ledger agree.
  entry: decided verify
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
- id: decided-check-commit
  name: decided check-commit
  description: Check that a commit message names only current decisions.
  entry: decided check-commit
  language: python
  stages: [commit-msg]
  minimum_pre_commit_version: 3.2.0
