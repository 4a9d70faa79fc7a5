# For repositories that take pull requests from forks, together with fork-post.yml.
# This half reads the pull request, and has no right to write.
name: tollint render
on: [pull_request, merge_group]

permissions:
  contents: read

concurrency:
  group: tollint-render-${{ github.ref }}
  cancel-in-progress: true

jobs:
  render:
    name: tollint
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: OWNER/tollint@main # zizmor: ignore[unpinned-uses] pin it to a commit
        with:
          max-factor: 4
          render-to: ${{ runner.temp }}/comment.md
      - if: ${{ !cancelled() }} # a failed gate needs its comment most
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: tollint-comment
          path: ${{ runner.temp }}/comment.md
          if-no-files-found: ignore
          retention-days: 1
