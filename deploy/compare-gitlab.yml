# Gates merge requests on the manifests in k8s/. Copy this job into .gitlab-ci.yml and compare.sh into ci/, and put the
# tag of a release in place of VERSION. compare.sh describes the other variables.
# For a comment, set GITLAB_TOKEN to a masked project access token with the api scope.
rollout:
  image: alpine:3
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    DRIFTSIM_RELEASE: https://github.com/driftsim/driftsim/releases/download/VERSION
    DRIFTSIM_PATHS: |
      k8s/karpenter
      k8s/overlays/prod
  before_script:
    - apk add --no-cache bash curl git jq openssl
  script:
    # Only a pipeline for merged results has the first of these.
    - export DRIFTSIM_BASE="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - bash ci/compare.sh
  artifacts:
    when: always
    expose_as: driftsim
    paths: [driftsim-report/]
    reports:
      junit: driftsim-report/junit.xml
      codequality: driftsim-report/code-quality.json
