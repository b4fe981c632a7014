# For .github/workflows/. Set the repository variable MPIGUARD_URL to mpiguard's git URL.
name: mpiguard
on: [push, pull_request]

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v7
      - name: Install mpiguard
        env:
          MPIGUARD_URL: ${{ vars.MPIGUARD_URL }}
        run: |
          git clone --depth 1 "$MPIGUARD_URL" "$RUNNER_TEMP/mpiguard"
          "$RUNNER_TEMP/mpiguard/scripts/packages" build
          "$RUNNER_TEMP/mpiguard/scripts/build"
          echo "$RUNNER_TEMP/mpiguard/build/install/bin" >> "$GITHUB_PATH"
      - name: Build
        run: cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build
      - name: Test
        run: mpiguard --own=. --sarif=mpiguard.sarif --html=mpiguard.html ctest --test-dir build
      - uses: github/codeql-action/upload-sarif@v4
        if: always()
        with:
          sarif_file: mpiguard.sarif
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: mpiguard
          path: mpiguard.html
