name: decided verify
description: Summarise what a change decides, and fail while the specs, the code and the ledger disagree.
branding:
  icon: check-circle
  color: green
inputs:
  changed:
    description: Check only the missions touched since the merge base with this ref. Needs fetch-depth 0.
    default: ""
  root:
    description: The project's folder, if it is not the top of the repository.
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
  comment:
    description: Also keep the summary in one comment on the pull request. Needs pull-requests write.
    default: "false"
  token:
    description: The token to comment with.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    # The caller's later steps keep their own Python. So each step here says where this one's library is.
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install decided
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/decided"
        PATH="$RUNNER_TEMP/decided/bin:$RUNNER_TEMP/decided/Scripts:$PATH"
        python -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Summarise
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        ROOT: ${{ inputs.root }}
        CHANGED: ${{ inputs.changed }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        COMMENT: ${{ inputs.comment }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        PATH="$RUNNER_TEMP/decided/bin:$RUNNER_TEMP/decided/Scripts:$PATH"
        arguments=(--format markdown)
        if [ -n "$ROOT" ]; then arguments+=(--root "$ROOT"); fi
        if [ "$COMMENT" = true ]; then arguments+=(--comment); fi
        base=${CHANGED:-${QUEUE_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}}
        if [ -n "$base" ]; then arguments+=(-- "$base"); fi
        decided diff "${arguments[@]}" >> "$GITHUB_STEP_SUMMARY" ||
          echo "::warning::There is no summary of the decisions. It needs a checkout with fetch-depth 0."
    - name: Verify
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        ROOT: ${{ inputs.root }}
        CHANGED: ${{ inputs.changed }}
        MISSION: ${{ inputs.mission }}
        STRICT: ${{ inputs.strict }}
        ALLOW_EMPTY: ${{ inputs.allow-empty }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        PATH="$RUNNER_TEMP/decided/bin:$RUNNER_TEMP/decided/Scripts:$PATH"
        arguments=(--format github)
        if [ -n "$ROOT" ]; then arguments+=(--root "$ROOT"); fi
        if [ -n "$CHANGED" ]; then arguments+=(--changed "$CHANGED"); fi
        if [ -n "$MISSION" ]; then arguments+=(--mission "$MISSION"); fi
        if [ "$STRICT" = true ]; then arguments+=(--strict); fi
        if [ "$ALLOW_EMPTY" = true ]; then arguments+=(--allow-empty); fi
        decided verify "${arguments[@]}"
