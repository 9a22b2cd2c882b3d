# Copy this to .github/workflows/ in a fork of the suite. See docs/nightly.md.
name: RNG nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: rng-nightly

jobs:
  conformance:
    strategy:
      fail-fast: false
      matrix:
        # One runner label for each kind of machine. Each keeps a baseline of its own.
        hardware: [gpu, xpu]
    runs-on: [self-hosted, "${{ matrix.hardware }}"]
    timeout-minutes: 240
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7

      - name: Fetch the last complete report
        uses: actions/cache/restore@v6
        with:
          path: reports/baseline
          key: rng-${{ matrix.hardware }}--${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: rng-${{ matrix.hardware }}--

      # Naming the card makes a lost driver an error, where `all` alone would test the CPU and pass.
      - name: Run the suite
        timeout-minutes: 220
        env:
          DEVICE: ${{ matrix.hardware }}
        run: tox -e nightly -- --rng-device "$DEVICE"

      - name: Compare with the last complete report
        if: ${{ !cancelled() && hashFiles('reports/latest/report.json') != '' }}
        run: |
          if [ -f reports/baseline/report.json ]; then
            .tox/nightly/bin/python -m conformance diff reports/baseline reports/latest \
              --markdown --html reports/latest/report.html | tee -a "$GITHUB_STEP_SUMMARY"
          else
            echo "There is no earlier complete report to compare with." >> "$GITHUB_STEP_SUMMARY"
          fi

      - name: Upload the page, the report and JUnit
        if: ${{ always() }}
        uses: actions/upload-artifact@v7
        with:
          name: rng-${{ matrix.hardware }}-${{ github.run_attempt }}
          path: reports/latest

      # A red run becomes the baseline too. Its failures stay in each diff, as "Still failing".
      - name: Make this report the baseline, if it is complete
        id: baseline
        if: ${{ !cancelled() && hashFiles('reports/latest/report.json') != '' }}
        run: |
          .tox/nightly/bin/python -c '
          import json, sys
          complete = json.load(open("reports/latest/report.json"))["verdict"]["complete"]
          sys.exit(0 if complete else "The run is incomplete, so the baseline stays.")'
          install -D -m 644 reports/latest/report.json reports/baseline/report.json

      - name: Keep the baseline
        if: ${{ !cancelled() && steps.baseline.outcome == 'success' }}
        uses: actions/cache/save@v6
        with:
          path: reports/baseline
          key: rng-${{ matrix.hardware }}--${{ github.run_id }}-${{ github.run_attempt }}
