# decided:begin c2d9775cda92
decisions:
  stage: test
  image: python:3.13
  needs: []
  inherit:
    default: [tags]
  variables:
    GIT_DEPTH: "0"
    SOURCE: $DECIDED_SOURCE
  script:
    - pip install --quiet "${SOURCE:?Set the variable DECIDED_SOURCE to git+URL@REV}"
    - git fetch --quiet origin "$CI_DEFAULT_BRANCH"
    - base="${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$(git rev-parse FETCH_HEAD)}"
    - decided diff "$base"
    - decided verify --changed "$base" --allow-empty --format gitlab --no-fail-on-stale > quality.json
    - decided verify --changed "$base" --allow-empty
  artifacts:
    when: always
    reports:
      codequality: quality.json
# decided:end
