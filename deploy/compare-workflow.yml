# Simulates the manifests of a pull request and of its base with the same driftsim, fails on a regression, and
# keeps one comment up to date. Copy this into .github/workflows/ of the repository that holds your manifests,
# here in k8s/. Set the variables DRIFTSIM_REPOSITORY and DRIFTSIM_REF to your clone of driftsim and a commit
# of it. A private clone also needs a token in its checkout step.
name: Rollout
on:
  pull_request:
    paths: ["k8s/**"]
permissions:
  contents: read
  pull-requests: write
jobs:
  rollout:
    runs-on: ubuntu-latest
    defaults:
      run: {shell: bash}
    steps:
      - uses: actions/checkout@v4
        with: {path: new}
      - uses: actions/checkout@v4
        with:
          path: base
          ref: ${{ github.event.pull_request.base.sha }}
      - uses: actions/checkout@v4
        with:
          path: driftsim
          repository: ${{ vars.DRIFTSIM_REPOSITORY }}
          ref: ${{ vars.DRIFTSIM_REF }}
      - uses: actions/setup-go@v5
        with:
          go-version-file: driftsim/go.mod
          cache-dependency-path: driftsim/go.sum
      - run: go install -C driftsim ./cmd/driftsim
      - name: Simulate and compare
        run: |
          # A base that fails its own expect (status 1) must not block the fix.
          driftsim run base/k8s --seeds 20 --format baseline > base.json || [ $? = 1 ]
          status=0
          driftsim run new/k8s --seeds 20 --out out --format markdown > checks.md || status=$?
          driftsim compare base.json out --tolerance 5% --format markdown > comment.md || status=$?
          cat comment.md checks.md >> "$GITHUB_STEP_SUMMARY"
          exit "$status"
      - name: Comment
        # The token of a pull request from a fork cannot write.
        if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          if [ -s comment.md ]; then
            gh pr comment "$PULL_REQUEST" --body-file comment.md --edit-last --create-if-none
          fi
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: {name: rollout, path: out}
