#!/bin/sh
# Prints the Krew manifest of the kubectl plugin. Its input is the output of sha256sum for the plugin's archives.
#
# Usage: krew.sh VERSION [DOWNLOAD-URL]
set -eu

cat <<END
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: sluice
spec:
  version: v$1
  shortDescription: Operate Apache Flink jobs that Sluice runs
  description: |
    Shows the status and the logs of a Flink job, forwards its web UI, takes
    savepoints, and suspends, resumes, restarts and restores it.
  platforms:
END
while read -r sum archive; do
  platform=${archive#kubectl-sluice-}
  platform=${platform%.tar.gz}
  cat <<END
    - selector:
        matchLabels: {os: ${platform%-*}, arch: ${platform#*-}}
      uri: "${2:+${2%/}/}$archive"
      sha256: "$sum"
      bin: kubectl-sluice
END
done
