package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoticesHoldWhatIsLinkedAndNoMore(t *testing.T) {
	text, err := notices()
	require.NoError(t, err)
	assert.True(t, utf8.Valid(text))
	for part, want := range map[string]bool{
		"\nsigs.k8s.io/karpenter v":                true,
		"\ngithub.com/inconshreveable/mousetrap v": true, // on Windows only
		"\nGo go1.":                             true,
		"The FreeType Project LICENSE":          true,
		"--- third_party/forked/golang/LICENSE": true,
		"\ngithub.com/stretchr/testify v":       false,
		"--- testdata/":                         false,
	} {
		assert.Equal(t, want, strings.Contains(string(text), part), part)
	}
}

func TestAModuleWithoutALicenceStopsARelease(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "license.go"), nil, 0o600))
	_, err := legalFiles(module{Path: "example.com/bare", Dir: dir}, []string{dir})
	assert.ErrorContains(t, err, "example.com/bare has no licence file")
}
