name: tfw
description: Installs tfw and, if given arguments, runs it.

inputs:
  args:
    description: >-
      Arguments for tfw, such as `apply tfplan`. Quotes and backslashes work as in a shell, but
      nothing is expanded.
      Leave it empty to install only.
    default: ""
  working-directory:
    description: Where to run it.
    default: .
  archive:
    description: A release archive to install, with its .sha256 file beside it. Needs no Rust.
    default: ""
  git:
    description: A git URL to build tfw from. With neither, the checkout that holds this action is built.
    default: ""
  version:
    description: The version to build from `git`, or to insist on otherwise.
    default: ""

outputs:
  outcome:
    description: succeeded, recovered, failed, needs-approval or interrupted.
    value: ${{ steps.record.outputs.outcome }}
  record:
    description: The path of the run record.
    value: ${{ steps.record.outputs.record }}

runs:
  using: composite
  steps:
    - name: Install tfw
      shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
        GIT: ${{ inputs.git }}
        VERSION: ${{ inputs.version }}
      run: |
        prefix=$RUNNER_TEMP/tfw
        if [ ! -x "$prefix/bin/tfw" ]; then
          sh "$GITHUB_ACTION_PATH/../../../install.sh" --prefix "$prefix" \
            ${ARCHIVE:+--archive "$ARCHIVE"} ${GIT:+--git "$GIT"} ${VERSION:+--version "$VERSION"}
          echo "$prefix/bin" >>"$GITHUB_PATH"
        fi

    - name: Run tfw
      if: inputs.args != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
      run: |
        export TFW_REPORT=$RUNNER_TEMP/tfw-record.json
        rm -f "$TFW_REPORT"
        # Splits as a shell does, but expands and runs nothing.
        words=() word='' started='' quote=''
        for ((at = 0; at < ${#ARGS}; at++)); do
          char=${ARGS:at:1} next=${ARGS:at+1:1}
          if [[ $char == \\ && $quote != \' && $next == $'\n' ]]; then
            at=$((at + 1))
          elif [[ $char == \\ && ( -z $quote || $quote == \" && $next == [\"\\\$\`] ) ]]; then
            word+=$next started=1 at=$((at + 1))
          elif [[ -z $quote && $char == [\"\'] ]]; then
            quote=$char started=1
          elif [[ $char == "$quote" ]]; then
            quote=''
          elif [[ -z $quote && $char == [[:space:]] ]]; then
            if [[ $started ]]; then words+=("$word"); fi
            word='' started=''
          else
            word+=$char started=1
          fi
        done
        if [[ $quote ]]; then
          echo "::error::The args of tfw have a $quote that is never closed."
          exit 1
        fi
        if [[ $started ]]; then words+=("$word"); fi
        # A cancel signals only the step's own process.
        exec tfw "${words[@]}"

    - name: Read the outcome
      id: record
      if: always() && inputs.args != ''
      shell: bash
      run: |
        record=$RUNNER_TEMP/tfw-record.json
        if [ -f "$record" ]; then
          echo "record=$record" >>"$GITHUB_OUTPUT"
          sed -n 's/^  "outcome": "\(.*\)",$/outcome=\1/p' "$record" >>"$GITHUB_OUTPUT"
        fi
