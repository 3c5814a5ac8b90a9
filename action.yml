name: crashbot
description: Diagnose GPU crash reports in issues, with a comment and labels
branding: {icon: activity, color: red}

inputs:
  python:
    description: A Python 3.11 or newer on the runner
    default: python3

runs:
  using: composite
  # No expression may hold an issue's text, as it would be pasted into these steps.
  steps:
    - name: Install crashbot
      if: ${{ !github.event.issue.pull_request }}
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        "$PYTHON" -Ic 'import sys; sys.exit("crashbot needs Python 3.11 or newer: set the input `python`" if sys.version_info < (3, 11) else 0)'
        "$PYTHON" -Im venv "$RUNNER_TEMP/crashbot"
        "$RUNNER_TEMP/crashbot/bin/pip" install --quiet --disable-pip-version-check --no-compile \
          --constraint constraints.txt --requirement bot/action/requirements.txt
    - name: Diagnose the issue
      if: ${{ !github.event.issue.pull_request }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        exec "$RUNNER_TEMP/crashbot/bin/python" -Em bot action 2>&1
