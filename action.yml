name: decided verify
description: Fail while the specs, the plans and the decision ledger disagree, and annotate each finding.
branding:
  icon: check-circle
  color: green
inputs:
  changed:
    description: Check only the missions touched since the merge base with this ref. Needs fetch-depth 0.
    default: ""
  mission:
    description: Check only this mission.
    default: ""
  strict:
    description: Make warnings errors, and validate the files' formats.
    default: "false"
  allow-empty:
    description: Pass when the repository has no mission at all.
    default: "false"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install decided
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/decided"
        PATH="$RUNNER_TEMP/decided/bin:$RUNNER_TEMP/decided/Scripts:$PATH"
        python -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Verify
      shell: bash
      env:
        CHANGED: ${{ inputs.changed }}
        MISSION: ${{ inputs.mission }}
        STRICT: ${{ inputs.strict }}
        ALLOW_EMPTY: ${{ inputs.allow-empty }}
      run: |
        PATH="$RUNNER_TEMP/decided/bin:$RUNNER_TEMP/decided/Scripts:$PATH"
        arguments=(--format github)
        if [ -n "$CHANGED" ]; then arguments+=(--changed "$CHANGED"); fi
        if [ -n "$MISSION" ]; then arguments+=(--mission "$MISSION"); fi
        if [ "$STRICT" = true ]; then arguments+=(--strict); fi
        if [ "$ALLOW_EMPTY" = true ]; then arguments+=(--allow-empty); fi
        decided verify "${arguments[@]}"
