# Checked with actionlint, but not run on GitHub.
name: Gema0 verify
description: Proves a pull request by its base's rules, and marks each finding at its line.
inputs:
  base:
    description: The branch that the work started from. The checkout must hold its history.
    required: true
  goal:
    description: What the change should do, for the auditor.
    default: ""
  auditor:
    description: An agent or a model that audits the change. With none, no model is paid.
    default: ""
  approve:
    description: Keys of findings that a reviewer has approved, separated by spaces.
    default: ""
runs:
  using: composite
  steps:
    # The project may have put an older Python first on PATH. Its checks need that one, so PATH stays as it is.
    - name: Find a Python for Gema0
      id: found
      shell: bash
      run: |
        for python in python3 /usr/bin/python3 python3.{11..15} "$RUNNER_TOOL_CACHE"/Python/3.*/*/bin/python; do
          # With -I, no module comes from the request's checkout or from the project's PYTHONPATH.
          if "$python" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$python" -I -m venv "$RUNNER_TEMP/gema0"
            exit
          fi
        done
        echo "none=true" >>"$GITHUB_OUTPUT"
    - name: Download one
      id: downloaded
      if: steps.found.outputs.none
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Use it
      if: steps.found.outputs.none
      shell: bash
      env:
        PYTHON: ${{ steps.downloaded.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/gema0"
    - name: Install Gema0
      shell: bash
      run: |
        "$RUNNER_TEMP/gema0/bin/python" -I -m pip install --quiet --constraint "$GITHUB_ACTION_PATH/requirements.txt" "$GITHUB_ACTION_PATH"
    - name: Install the sandbox
      if: runner.os == 'Linux'
      shell: bash
      run: |
        as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }
        if ! command -v bwrap >/dev/null; then
          as_root apt-get update -qq
          as_root apt-get install -y -qq bubblewrap
        fi
        # Ubuntu 24.04 lets only programs with an AppArmor profile make a user namespace.
        if ! bwrap --unshare-net --ro-bind / / true 2>/dev/null && command -v apparmor_parser >/dev/null; then
          printf 'abi <abi/4.0>,\nprofile gema0-bwrap %s flags=(unconfined) {\n  userns,\n}\n' "$(command -v bwrap)" |
            as_root apparmor_parser --replace
        fi
    - name: Verify
      shell: bash
      # As variables, because a pull request's title is a stranger's text.
      env:
        BASE: ${{ inputs.base }}
        GOAL: ${{ inputs.goal }}
        AUDITOR: ${{ inputs.auditor }}
        APPROVE: ${{ inputs.approve }}
      run: |
        # A request's tests are a stranger's code, so they never run with no sandbox by accident.
        export GEMA0_SANDBOX="${GEMA0_SANDBOX:-on}"
        options=("--base=$BASE" --markdown --annotations)
        if [[ -n $AUDITOR ]]; then options+=("--auditor=$AUDITOR" "--goal=$GOAL"); fi
        read -ra keys <<<"$APPROVE"
        for key in "${keys[@]}"; do options+=("--approve=$key"); done
        "$RUNNER_TEMP/gema0/bin/python" -I -m gema0 verify "${options[@]}" >>"$GITHUB_STEP_SUMMARY"
