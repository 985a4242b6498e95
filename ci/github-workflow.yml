# Checks your MCP server on each push and pull request. Copy it to .github/workflows/mcpconform.yml.
# It needs mcpconform among your npm packages, and an mcpconform.toml that starts the server.
name: MCP conformance

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  actions: read # These two are for the last step.
  security-events: write

jobs:
  conformance:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - run: npx --no-install mcpconform run --html mcpconform.html --sarif mcpconform.sarif
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && hashFiles('mcpconform.html') != '' }}
        with:
          name: mcpconform
          path: mcpconform.html
      # Delete this step if your repository has no code scanning.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('mcpconform.sarif') != '' }}
        with:
          sarif_file: mcpconform.sarif
