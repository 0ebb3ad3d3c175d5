# Label an issue `signoff`. The plan is posted on it; a reviewer approves the `signoff` environment; a pull request opens.
#
# Needs: the secret ANTHROPIC_API_KEY; the variable SIGNOFF_GIT_URL; an environment `signoff` with required reviewers;
# and leave for Actions to create pull requests.
name: Signoff
on:
  issues:
    types: [labeled]

permissions: {}

env:
  ISSUE: ${{ github.event.issue.number }}
  SIGNOFF_GIT_URL: ${{ vars.SIGNOFF_GIT_URL }}

jobs:
  plan:
    if: github.event.label.name == 'signoff'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      issues: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo install --locked --git "$SIGNOFF_GIT_URL" signoff
      - name: Plan, and post the plan
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ github.token }}
        run: |
          signoff plan --max-cost 1 -o "$RUNNER_TEMP/plan.md" "Fix issue #$ISSUE" </dev/null
          gh issue comment "$ISSUE" --body-file "$RUNNER_TEMP/plan.md"
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}/plan.md

  apply:
    needs: plan
    environment: signoff
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: plan
          path: ${{ runner.temp }}
      - run: cargo install --locked --git "$SIGNOFF_GIT_URL" signoff
      - name: Build the plan that was reviewed
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: signoff apply --max-cost 5 --report "$RUNNER_TEMP/receipt.md" "$RUNNER_TEMP/plan.md"
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git switch --create "signoff/issue-$ISSUE"
          git add --all
          git -c user.name=Signoff -c user.email=signoff@example.invalid commit --message "Fix #$ISSUE"
          git push origin HEAD
          gh pr create --head "signoff/issue-$ISSUE" --title "Fix #$ISSUE" --body-file "$RUNNER_TEMP/receipt.md"
