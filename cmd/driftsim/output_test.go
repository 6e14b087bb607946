package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "results.csv")
	require.NoError(t, new(app).save(output{path, verbatim([]byte("old"))}))
	require.Error(t, new(app).save(output{path, func(w io.Writer) error {
		return errors.Join(verbatim([]byte("half"))(w), io.ErrUnexpectedEOF)
	}}))
	assert.Equal(t, "old", read(t, path))
	assert.Equal(t, []string{"results.csv"}, names(t, folder))
}

func TestFilesGetOrdinaryPermissions(t *testing.T) {
	saved, ordinary := filepath.Join(t.TempDir(), "saved"), filepath.Join(t.TempDir(), "ordinary")
	require.NoError(t, new(app).save(output{saved, verbatim(nil)}))
	require.NoError(t, os.WriteFile(ordinary, nil, 0o666))
	got, err := os.Stat(saved)
	require.NoError(t, err)
	want, err := os.Stat(ordinary)
	require.NoError(t, err)
	assert.Equal(t, want.Mode(), got.Mode())
}

func TestALinkIsWrittenThrough(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.WriteFile(target, []byte("old"), 0o666))
	require.NoError(t, os.Symlink(target, link))
	require.NoError(t, new(app).save(output{link, verbatim([]byte("new"))}))
	assert.Equal(t, "new", read(t, target))
}

func TestAPathToStdoutSharesTheStream(t *testing.T) {
	stdout, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	require.NoError(t, err)
	require.NoError(t, (&app{stdout: stdout}).save(output{stdout.Name(), verbatim([]byte("events\n"))}))
	_, err = stdout.WriteString("report\n")
	require.NoError(t, errors.Join(err, stdout.Close()))
	assert.Equal(t, "events\nreport\n", read(t, stdout.Name()))
}
