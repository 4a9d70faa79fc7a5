name: tollint
description: Comment on a pull request with what it does to test tolerances and skips.
branding:
  icon: sliders
  color: orange

inputs:
  fail-on:
    description: Kinds of change that fail the step, with commas. `weakened` stands for all that may let more pass.
    default: ""
  max-factor:
    description: Fail the step if a tolerance rises more than this many times.
    default: ""
  test-code:
    description: The files and folders of test code, one on each line, in place of those that are named like tests.
    default: ""
  id:
    description: Each id has a comment of its own.
    default: default
  arguments:
    description: Further arguments for `tollint comment`, one on each line.
    default: ""
  render-to:
    description: Write the comment to this file and the job's summary, and do not post it.
    default: ""
  body-file:
    description: Post this file, which `render-to` wrote in another job. Needs no checkout.
    default: ""
  python:
    description: A Python of version 3.11 or newer to use, in place of the one that setup-python would bring.
    default: ""
  token:
    description: A token with the permission `pull-requests` set to `write`.
    default: ${{ github.token }}

outputs:
  program:
    description: The path of the installed `tollint`, for later steps.
    value: ${{ steps.install.outputs.program }}

# The current folder is the pull request's. Without -I, Python would import `venv.py` or `pip/` from it.
runs:
  using: composite
  steps:
    - id: python
      if: ${{ !inputs.python }}
      uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      name: Install tollint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        OWN_PYTHON: ${{ inputs.python }}
      run: |
        cd "$RUNNER_TEMP" || exit
        if [ -z "$OWN_PYTHON" ]; then # in a container, setup-python's build finds its libpython only with help
          export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fi
        "${OWN_PYTHON:-$PYTHON}" -I -m venv tollint-venv
        bin="$RUNNER_TEMP/tollint-venv/bin"
        [ -d "$bin" ] || bin="$RUNNER_TEMP/tollint-venv/Scripts"
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        if [ "$RUNNER_OS" = Linux ]; then # later steps get the same help, and the job's environment stays as it is
          printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q XDG_CONFIG_HOME=%q exec %q -I -m tollint "$@"\n' \
            "$LD_LIBRARY_PATH" "$RUNNER_TEMP/tollint-config" "$bin/python" > "$bin/tollint"
          chmod +x "$bin/tollint"
        fi
        printf 'python=%s\nprogram=%s\nlibraries=%s\n' "$bin/python" "$bin/tollint" "$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"

    - id: comment
      name: Run tollint comment
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        GITHUB_TOKEN: ${{ inputs.token }}
        FAIL_ON: ${{ inputs.fail-on }}
        MAX_FACTOR: ${{ inputs.max-factor }}
        TEST_CODE: ${{ inputs.test-code }}
        ID: ${{ inputs.id }}
        ARGUMENTS: ${{ inputs.arguments }}
        RENDER_TO: ${{ inputs.render-to }}
        BODY_FILE: ${{ inputs.body-file }}
      run: |
        # In a container another user owns the workspace, and the checkout's trust in it ended with that step.
        # Older gits take safe.directory only from a global file, so tollint gets one of its own.
        if [ -n "$RUNNER_TEMP" ] && [ -z "$BODY_FILE" ]; then
          trust="$RUNNER_TEMP/tollint-config/git/config"
          usual="${GIT_CONFIG_GLOBAL:-${XDG_CONFIG_HOME:-$HOME/.config}/git/config}"
          mkdir -p "${trust%/*}"
          git -C "$RUNNER_TEMP" config --file "$trust" include.path "$usual"
          git -C "$RUNNER_TEMP" config --file "$trust" safe.directory "$GITHUB_WORKSPACE"
          export XDG_CONFIG_HOME="$RUNNER_TEMP/tollint-config"
          [ -z "$GIT_CONFIG_GLOBAL" ] || export GIT_CONFIG_GLOBAL="$trust"
        fi

        # --annotate prints what `tollint diff --format github` does, for the same two sides as the comment.
        command=("$PYTHON" -I -m tollint comment "--id=$ID" --annotate)
        [ -z "$FAIL_ON" ] || command+=("--fail-on=$FAIL_ON")
        [ -z "$MAX_FACTOR" ] || command+=("--max-factor=$MAX_FACTOR")
        [ -z "$BODY_FILE" ] || command+=("--body-file=$BODY_FILE")
        [ -z "$RENDER_TO" ] || command+=(--dry-run)
        while read -r path; do
          [ -z "$path" ] || command+=("--test-code=$path")
        done <<< "$TEST_CODE"
        while read -r argument; do
          [ -z "$argument" ] || command+=("$argument")
        done <<< "$ARGUMENTS"
        [ -n "$RENDER_TO" ] || exec "${command[@]}"

        # A failed gate still has a comment to post. A failed run must leave no file that could pass for one.
        status=0
        body=$("${command[@]}") || status=$?
        rm -f -- "$RENDER_TO"
        [ "$status" -gt 1 ] || printf '%s\n' "$body" | tee -- "$RENDER_TO" >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
