name: driftsim compare
description: Simulate what a pull request does to node rollouts, and fail if it harms a workload or loses protection.
branding: {icon: activity, color: blue}

inputs:
  paths:
    description: >-
      The files, folders and kustomize trees of one cluster, one on each line, from the repository's root.
      Each side is read from its own commit, and may lack some.
    required: true
  arguments:
    description: Flags of compare, and inputs that go with both sides, such as a Scenario. One on each line.
  render:
    description: A shell command to run first in each side's checkout, such as `helm template web chart > web.yaml`.
  base:
    description: The branch or commit that the change is to be merged into.
    default: ${{ github.base_ref || github.event.merge_group.base_sha }}
  name:
    description: Names the comment and the artifact. Give each cluster its own.
    default: driftsim
  comment:
    description: Whether to keep a comment on the pull request, which needs `pull-requests` to be `write`.
    default: "true"
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  version:
    description: The tag of the release to install. By default, the tag at which this action is used.
  release:
    description: The URL under which a mirror has a release's archives and checksums.txt.
  binary:
    description: A driftsim to run in place of a release.
  working-directory:
    description: Where the repository is checked out.
    default: .

outputs:
  verdict:
    description: pass, inconclusive, fail, error, or skipped if the base has none of the paths.
    value: ${{ steps.compare.outputs.verdict }}
  status:
    description: The exit status of compare.
    value: ${{ steps.compare.outputs.status }}
  base:
    description: The commit that the change was compared with.
    value: ${{ steps.compare.outputs.base }}
  report:
    description: The folder that `compare --out` wrote.
    value: ${{ steps.compare.outputs.report }}

runs:
  using: composite
  steps:
    - id: compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/deploy/compare.sh"
      env:
        DRIFTSIM_PATHS: ${{ inputs.paths }}
        DRIFTSIM_ARGUMENTS: ${{ inputs.arguments }}
        DRIFTSIM_RENDER: ${{ inputs.render }}
        DRIFTSIM_BASE: ${{ inputs.base }}
        DRIFTSIM_NAME: ${{ inputs.name }}
        DRIFTSIM_COMMENT: ${{ inputs.comment }}
        DRIFTSIM_BINARY: ${{ inputs.binary }}
        DRIFTSIM_RELEASE: >-
          ${{ inputs.release || format('https://github.com/{0}/releases/download/{1}',
          github.action_repository, inputs.version || github.action_ref) }}
        DRIFTSIM_OUT: ${{ runner.temp }}/driftsim-report/${{ inputs.name }}
        DRIFTSIM_PULL_REQUEST: ${{ github.event.pull_request.number }}
        DRIFTSIM_JOB_URL: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
        GH_TOKEN: ${{ inputs.token }}
    - if: ${{ !cancelled() && steps.compare.outputs.report != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.compare.outputs.report }}
        overwrite: true
