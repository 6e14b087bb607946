# Release archives. docs/development.md says how to make and try one.
version: 2
project_name: driftsim

before:
  hooks:
    - go run ./internal/notices THIRD_PARTY_NOTICES.txt

builds:
  - main: ./cmd/driftsim
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    # Go stamps the commit's tag, which `driftsim version` prints.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - THIRD_PARTY_NOTICES.txt
      - docs/*

checksum:
  name_template: checksums.txt

release:
  draft: true
  prerelease: auto
