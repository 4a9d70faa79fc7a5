# Posts what fork-render.yml wrote. It takes effect once it is on the default branch.
# This half may write, so it checks nothing out and treats the artifact as text.
name: tollint post
on: # zizmor: ignore[dangerous-triggers] nothing from the pull request runs here
  workflow_run:
    workflows: [tollint render]
    types: [completed]

permissions: {}

concurrency:
  group: tollint-post-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

jobs:
  post:
    name: Post the comment
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    permissions:
      actions: read # for the other run's artifact
      pull-requests: write # for the comment
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: tollint-comment
          path: ${{ runner.temp }}/artifact
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: OWNER/tollint@main # zizmor: ignore[unpinned-uses] pin it to a commit
        with:
          body-file: ${{ runner.temp }}/artifact/comment.md
