# Copy to .github/workflows/awbs.yml, and set two repository variables: AWBS_TRUST to the chain id, and
# AWBS_PACKAGE to what you give `npm install` for git-awbs (a Git URL, a tarball, or a name and version).
# The job runs after the push, so it reports and cannot refuse. The script comes from the installed package, but this
# file comes from the commit that is being judged: whoever may push can change it, so it catches accidents only.
name: awbs
on:
  push:
    branches: ["**"]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install git-awbs
        working-directory: ${{ runner.temp }}
        run: npm install --global --install-links "$PACKAGE"
        env:
          PACKAGE: ${{ vars.AWBS_PACKAGE }}
      - name: Check the ledger and the branch
        run: sh "$(npm root --global)/git-awbs/templates/ci/check-push.sh" "$TRUST" "$GITHUB_REF" "$GITHUB_SHA" "$BEFORE"
        env:
          TRUST: ${{ vars.AWBS_TRUST }}
          BEFORE: ${{ github.event.before }}
