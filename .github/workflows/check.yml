name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - name: Keep line ends as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Keep the downloaded models
        uses: actions/cache@v4
        with:
          path: .pytest_cache/d
          key: models-${{ runner.os }}-${{ hashFiles('src/eunoe/models/install.py', 'src/eunoe/models/modernbert.onnx') }}
      - if: runner.os == 'Linux'
        name: Check, with the programs that the tests drive
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq bubblewrap postgresql
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0  # Ubuntu's default stops both sandboxes
          python check.py
      # check.py fails without those programs. Here the tests that need them are skipped.
      - if: runner.os != 'Linux'
        run: python -m pip install --editable ".[dev]"
      - if: runner.os != 'Linux'
        run: python -m pytest -n auto --dist loadgroup
        env:
          PYTHONUTF8: "1" # for the tests' own files; conftest.py keeps it from the programs that they start

  install:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install as the README says, which ends with the demo
        run: python install.py --yes
