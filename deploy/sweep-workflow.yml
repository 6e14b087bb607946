# One sweep on four runners. Copy this into .github/workflows/ of the repository that holds your
# manifests, here in k8s/, and put the tag of a release in place of VERSION.
name: Sweep

on: workflow_dispatch

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # One release serves every job, since shards of different versions do not merge.
  install:
    runs-on: ubuntu-latest
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release download VERSION --repo driftsim/driftsim --pattern '*_linux_amd64.tar.gz' --pattern checksums.txt
          sha256sum --check --ignore-missing checksums.txt
          tar -xzf driftsim_*.tar.gz driftsim
      - uses: actions/upload-artifact@v4
        with:
          name: driftsim
          path: driftsim
          overwrite: true

  shard:
    needs: install
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false # then "Re-run failed jobs" repeats only the lost shards
      matrix:
        part: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: driftsim
      - run: chmod +x driftsim
      - run: ./driftsim sweep k8s/ --budget 1,10%,25% --interval 0s,5m,15m --seeds 20 --shard ${{ strategy.job-index }}/${{ strategy.job-total }} --out shard/
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ strategy.job-index }}
          path: shard/results.json
          overwrite: true

  merge:
    needs: shard
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: driftsim
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: chmod +x driftsim
      - run: ./driftsim merge shards/* --input k8s/ --out out/ --format markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }} # a failed `expect` still has its report
        with:
          name: sweep
          path: out/
          overwrite: true
