# Release archives. docs/development.md says how to make and try one.
version: 2
project_name: driftsim

before:
  hooks:
    - go run ./internal/notices THIRD_PARTY_NOTICES.txt
    # kubectl finds a plugin by this name. A link spares the archives a second copy of the program.
    - ln -sf driftsim kubectl-driftsim

builds:
  - &build
    id: unix
    main: ./cmd/driftsim
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    # Go stamps the commit's tag, which `driftsim version` prints.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: windows
    goos: [windows]

archives:
  - id: unix
    ids: [unix]
    formats: [tar.gz]
    # deploy/compare.sh finds its archive by this name.
    name_template: "driftsim_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - kubectl-driftsim
      - README.md
      - THIRD_PARTY_NOTICES.txt
      - docs/*
      - deploy/*
      - action.yml
  # A zip file holds no link, so on Windows the plugin is a copy that the user names kubectl-driftsim.exe.
  - id: windows
    ids: [windows]
    formats: [zip]
    name_template: "driftsim_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - README.md
      - THIRD_PARTY_NOTICES.txt
      - docs/*

checksum:
  name_template: checksums.txt

release:
  draft: true
  prerelease: auto
