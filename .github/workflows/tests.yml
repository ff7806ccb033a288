# This workflow has not run yet. It publishes nothing.
name: Tests and packages

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: python -m pip install --editable ".[test]" py-spy uv
      - run: python -m pytest -q -rs --numprocesses auto --ignore=tests/tools
      - name: Record under sudo
        if: runner.os == 'macOS'
        run: sudo "$(command -v python)" -m pytest -q -rs -p no:cacheprovider tests/tools/test_record_sudo.py
      - name: Record with py-spy
        if: runner.os == 'Windows'
        run: python -m pytest -q -rs tests/tools/test_record_py_spy.py

  packages:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      PICTURES_URL: ${{ github.server_url }}/${{ github.repository }}/raw/${{ github.sha }}/editors/vscode
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: make lint test-wheels
      - run: .venv/bin/uv build && cp editors/vscode/profls.vsix dist/
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist/*
