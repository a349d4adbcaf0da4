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
    - name: Install Gema0
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/gema0"
        "$RUNNER_TEMP/gema0/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/requirements.txt" "$GITHUB_ACTION_PATH"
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
        "$RUNNER_TEMP/gema0/bin/gema0" verify "${options[@]}" >>"$GITHUB_STEP_SUMMARY"
