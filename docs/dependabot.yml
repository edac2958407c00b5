name: Repair Dependabot's branches

on: pull_request

permissions:
  contents: write

jobs:
  repair:
    if: github.actor == 'dependabot[bot]' && github.event.pull_request.user.login == 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
      - uses: your-org/sage@main  # the repository that holds SAGE, and a commit of it
        id: sage
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}  # a Dependabot secret; without it no model is used
        with:
          task: fix
          branch: sage/repair
          args: --command "pytest -q" --require tested
      - name: Refuse a repair that only takes the update back
        if: steps.sage.outputs.pins != ''
        run: |
          echo "::error::The tests pass only with an older release. The job's summary says which."
          exit 1
      - name: Push the repair to the pull request
        if: steps.sage.outputs.branch != ''
        env:
          PULL_REQUEST_BRANCH: ${{ github.head_ref }}
        run: git push origin "sage/repair:refs/heads/$PULL_REQUEST_BRANCH"
