# Comments on each pull request, and fails it on a steep rise or a new finding.
# A fork's pull request gets the text in the job's summary instead.
name: tollint
on: [pull_request, merge_group]

permissions: {}

concurrency:
  group: tollint-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tollint:
    name: tollint
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          fetch-depth: 2
          persist-credentials: false
      - id: tollint
        uses: OWNER/tollint@main # zizmor: ignore[unpinned-uses] pin it to a commit
        with:
          max-factor: 4
      - name: Annotate new findings
        if: ${{ !cancelled() && steps.tollint.outputs.program }}
        env:
          TOLLINT: ${{ steps.tollint.outputs.program }}
          BASE: ${{ github.event.merge_group.base_sha || 'HEAD^1' }}
        run: '"$TOLLINT" check --since "$BASE"'
