# Copy to .github/workflows/nightly.yml. See ci/README.md for what each host needs.
name: Nightly agent tests

on:
  schedule:
    - cron: "0 18 * * *" # 02:00 in China
  workflow_dispatch:

permissions:
  contents: read

concurrency: hmbridge-nightly

jobs:
  build:
    runs-on: [self-hosted, "${{ vars.HMBRIDGE_BUILD_HOST || 'lab-1' }}"]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: python ci/nightly.py build
      - uses: actions/upload-artifact@v7
        with:
          name: packages
          path: "**/build/**/*-signed.h[as]p"
          if-no-files-found: error

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        host: ${{ fromJSON(vars.HMBRIDGE_HOSTS || '["lab-1"]') }}
    runs-on: [self-hosted, "${{ matrix.host }}"]
    timeout-minutes: 250
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: packages
      - run: python ci/nightly.py test ${{ matrix.host }}
        timeout-minutes: 240 # Less than the job's, which leaves time to upload what was measured.
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: host-${{ matrix.host }}
          path: nightly-results

  publish:
    needs: test
    if: always()
    runs-on: [self-hosted, "${{ vars.HMBRIDGE_BUILD_HOST || 'lab-1' }}"]
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        continue-on-error: true # The report names each host whose results are missing.
        with:
          pattern: host-*
          merge-multiple: true
          path: nightly-results
      - run: python ci/nightly.py publish ${{ join(fromJSON(vars.HMBRIDGE_HOSTS || '["lab-1"]'), ' ') }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: nightly-results
          path: nightly-results
