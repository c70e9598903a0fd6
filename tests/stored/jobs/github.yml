# decided:begin 619281352fec
name: decided
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: decided-${{ github.ref }}
  cancel-in-progress: true
jobs:
  decisions:
    runs-on: ubuntu-latest
    env:
      BASE: origin/${{ github.base_ref }}
      SOURCE: ${{ vars.DECIDED_SOURCE }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -I -m pip install --quiet "${SOURCE:?Set the variable DECIDED_SOURCE to git+URL@REV}"
      - run: decided diff "$BASE" --format markdown --comment >> "$GITHUB_STEP_SUMMARY"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - run: decided verify --changed "$BASE" --allow-empty --format github
# decided:end
