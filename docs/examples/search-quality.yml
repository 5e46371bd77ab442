# A GitHub workflow that fails a pull request if it makes your search worse.
# It expects search/policy.toml, search/tasks.jsonl and search/baseline, a committed bundle of the same run.
# Set the repository variable SEARCHBENCH_SOURCE to a wheel's URL, or to git+URL@COMMIT.
name: search quality
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      SEARCHBENCH_CACHE: /tmp/searchbench-cache
      SEARCHBENCH_SOURCE: ${{ vars.SEARCHBENCH_SOURCE }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/cache@v4
        with:
          path: /tmp/searchbench-cache
          key: searchbench-${{ hashFiles('search/tasks.jsonl') }}
      - run: pip install "$SEARCHBENCH_SOURCE"
      - run: searchbench run --tasks search/tasks.jsonl --system search/policy.toml --out now
      - run: searchbench report now --markdown >> "$GITHUB_STEP_SUMMARY"
      - run: searchbench history search/baseline now --metric exact --metric acc@5 --require no-loss
