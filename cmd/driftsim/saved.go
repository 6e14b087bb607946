package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/driftsim/driftsim/sim/result"
)

// readResult takes a file, a folder that --out wrote, or - for standard input.
func (a *app) readResult(path string) (*result.Saved, error) {
	name, in, err := a.openResult(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }() // it was only read
	return result.Read(name, in)
}

func (a *app) openResult(path string) (name string, in io.ReadCloser, err error) {
	if path == "-" {
		return "standard input", io.NopCloser(a.stdin), nil
	}
	if isFolder(path) {
		path = filepath.Join(path, jsonName)
	}
	file, err := os.Open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return "", nil, fmt.Errorf("cannot read %s: %w", path, failure.Err)
	}
	return path, file, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
