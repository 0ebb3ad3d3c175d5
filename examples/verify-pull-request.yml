# Runs `signoff verify` on each pull request, and marks its findings on their lines. It needs no secret.
#
# Needs: the variable SIGNOFF_GIT_URL; and a step that installs your dependencies, since the checks get no network.
name: Proof
on: pull_request

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
      SIGNOFF_GIT_URL: ${{ vars.SIGNOFF_GIT_URL }}
    steps:
      # Before the checkout, so that no file of the pull request can steer Cargo.
      - run: cargo install --locked --git "$SIGNOFF_GIT_URL" signoff
      - uses: actions/checkout@v5
        with:
          # The branch itself, whose line numbers are those that the pull request shows.
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Verify
        run: |
          signoff verify --base "$BASE" -c proof_seconds=600 --report "$RUNNER_TEMP/receipt.md" \
            --json >"$RUNNER_TEMP/receipt.json"
      - name: Mark the lines
        if: ${{ !cancelled() }}
        shell: python
        run: |
          import json, os, pathlib

          def escaped(text, special="%\r\n"):
              return "".join(f"%{ord(c):02X}" if c in special else c for c in str(text))

          temp = pathlib.Path(os.environ["RUNNER_TEMP"])
          if (temp / "receipt.md").exists():
              pathlib.Path(os.environ["GITHUB_STEP_SUMMARY"]).write_bytes((temp / "receipt.md").read_bytes())
              for finding in json.loads((temp / "receipt.json").read_bytes())["proof"]["findings"]:
                  known = {"file": finding.get("path"), "line": finding.get("line"), "title": finding["code"]}
                  place = ",".join(key + "=" + escaped(it, "%\r\n:,") for key, it in known.items() if it)
                  print(f"::warning {place}::{escaped(finding['text'])}")
