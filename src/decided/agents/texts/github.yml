name: decided<suffix>
on: [pull_request, merge_group]
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: decided<suffix>-${{ github.ref }}
  cancel-in-progress: true
jobs:
  decisions<suffix>:
    runs-on: ubuntu-latest
    env:
      # What pip installs, as git+URL@REV. Write it out: a fork's pull request gets no variables.
      SOURCE: <source>
      BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}
      DECIDED_ROOT: <root>
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -I -m pip install --quiet "${SOURCE:?Fill in SOURCE in this workflow, as git+URL@REV}"
      - run: decided diff "$BASE" --format markdown --comment >> "$GITHUB_STEP_SUMMARY"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - run: decided verify --changed "$BASE" --allow-empty --format github
