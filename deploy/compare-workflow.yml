# Gates pull requests on the manifests in k8s/. Copy this into .github/workflows/, and put the tag of a release in
# place of VERSION. action.yml describes the other inputs.
name: Rollout
on: pull_request
permissions:
  contents: read
  pull-requests: write # for the comment
concurrency: # so that an older run never writes over the comment of a newer one
  group: rollout-${{ github.ref }}
  cancel-in-progress: true
jobs:
  rollout:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: driftsim/driftsim@VERSION
        with:
          paths: |
            k8s/karpenter
            k8s/overlays/prod
          arguments: |
            --tolerance 10%
