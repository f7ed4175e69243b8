name: Check
on:
  push:
    branches-ignore: ["tournament-feedback*"]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - run: pip install course/tournament-*.whl
      - run: tournament check --report "$RUNNER_TEMP/report.xml"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: ${{ runner.temp }}/report.xml
