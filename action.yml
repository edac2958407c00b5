name: SAGE
description: Install and run a Python project in isolation, say whether it works, and repair or upgrade it.

inputs:
  task:
    description: check, audit, fix or upgrade.
    default: check
  path:
    description: The project's folder.
    default: .
  branch:
    description: For fix and upgrade, a new local branch for a verified result. Nothing is pushed.
    default: ""
  since:
    description: For audit, the commit to compare with. By default the pull request's base, which must be fetched.
    default: ""
  claim:
    description: For audit, what the change is to do. By default its commits' messages.
    default: ""
  args:
    description: More of the command's arguments, quoted as for a shell. Nothing in them is expanded.
    default: ""

outputs:
  status:
    description: verified, failed or interrupted.
    value: ${{ steps.sage.outputs.status }}
  assurance:
    description: none, ran, agreed, partial or tested.
    value: ${{ steps.sage.outputs.assurance }}
  branch:
    description: The branch, if one was made.
    value: ${{ steps.sage.outputs.branch }}
  pins:
    description: The version bounds that hold a library back in place of a migration, if any.
    value: ${{ steps.sage.outputs.pins }}
  reports:
    description: A folder with result.json, junit.xml and summary.md.
    value: ${{ steps.sage.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Get isolation working
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/isolate"'
    - name: Install SAGE
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install"'
    - name: Run SAGE
      id: sage
      shell: bash
      env:
        INPUT_TASK: ${{ inputs.task }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_CLAIM: ${{ inputs.claim }}
        INPUT_ARGS: ${{ inputs.args }}
      run: '"$RUNNER_TEMP/sage-environment/bin/python" -P "$GITHUB_ACTION_PATH/action/run.py"'
