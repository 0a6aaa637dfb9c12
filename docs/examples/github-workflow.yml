# Plans, waits for approval, and applies the saved plan. docs/ci.md says how to adapt it.
name: deploy
on:
  push:
    branches: [main]
permissions:
  contents: read
concurrency: deploy

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      # A plan holds secrets, and whoever can read the repository can download its artifacts.
      - if: ${{ !github.event.repository.private }}
        run: echo '::error::This workflow would publish the secrets in the plan.' && exit 1
      - uses: actions/checkout@v7
      - uses: hashicorp/setup-terraform@v4
        with:
          terraform_wrapper: false
      - uses: ./.github/actions/tfw
      - run: exec tfw -chdir=infra init -input=false
      - run: exec tfw -chdir=infra plan -input=false -out=tfplan
      - uses: actions/upload-artifact@v7
        with:
          name: tfplan
          path: infra/tfplan
          retention-days: 1
          overwrite: true

  apply:
    needs: plan
    runs-on: ubuntu-latest
    environment: production # Its required reviewers approve the plan.
    steps:
      - uses: actions/checkout@v7
      - uses: hashicorp/setup-terraform@v4
        with:
          terraform_wrapper: false
      - uses: actions/download-artifact@v8
        with:
          name: tfplan
          path: infra
      - uses: ./.github/actions/tfw
        with:
          args: init -input=false
          working-directory: infra
      - uses: ./.github/actions/tfw
        id: apply
        with:
          args: apply -input=false tfplan
          working-directory: infra
      - if: failure() && steps.apply.outputs.outcome == 'needs-approval'
        run: echo 'Choose "Re-run all jobs" to review a new plan.' >>"$GITHUB_STEP_SUMMARY"
      # If the state could not be saved, this is its only copy.
      - if: always() && hashFiles('infra/errored.tfstate') != ''
        uses: actions/upload-artifact@v7
        with:
          name: errored-state-${{ github.run_attempt }}
          path: infra/errored.tfstate
      - if: always() && steps.apply.outputs.record != ''
        uses: actions/upload-artifact@v7
        with:
          name: run-record-${{ github.run_attempt }}
          path: ${{ steps.apply.outputs.record }}
