# A job in .post joins a pipeline but never starts one. A merge request pipeline that held only this job
# would decide the merge in place of the branch pipeline that holds yours.
merge-request-decisions<suffix>:
  extends: decisions<suffix>
  stage: <merge request stage>
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
decisions<suffix>:
  stage: <stage>
  rules:
    - if: $CI_COMMIT_BRANCH
  image: python:3.13
  needs: []
  inherit:
    default: [tags]
  variables:
    # What pip installs, as git+URL@REV. Write it out: a fork's pipeline lacks this project's variables.
    SOURCE: <source>
    DECIDED_ROOT: <root>
    GIT_DEPTH: "0"
  script:
    - pip install --quiet "${SOURCE:?Fill in SOURCE in .gitlab-ci.yml, as git+URL@REV}"
    - base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - if [ -z "$base" ]; then git fetch --quiet origin "$CI_DEFAULT_BRANCH"; base=$(git rev-parse FETCH_HEAD); fi
    - decided diff "$base"
    # The report quotes forbidden words, so it goes in a folder that git and the gate ignore.
    - mkdir -p .decided-report && echo '*' > .decided-report/.gitignore
    - decided verify --changed "$base" --allow-empty --format gitlab --no-fail-on-stale > .decided-report/quality.json
    - decided verify --changed "$base" --allow-empty
  artifacts:
    when: always
    reports:
      codequality: .decided-report/quality.json
