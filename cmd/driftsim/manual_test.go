package main

import (
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

type manualPage struct{ path, text string }

// manualPages are the README and the pages under docs/.
func manualPages(t *testing.T) (pages []manualPage) {
	paths, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	for _, path := range append(paths, "../../README.md") {
		pages = append(pages, readManualPage(t, path))
	}
	return pages
}

func readManualPage(t *testing.T, path string) manualPage {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return manualPage{path, string(text)}
}

// prose is the page without its blocks of code.
func (p manualPage) prose() string {
	return regexp.MustCompile("(?ms)^```.*?^```").ReplaceAllString(p.text, "")
}

// anchors are those that GitHub gives the page's headings.
func (p manualPage) anchors() (anchors []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.+)$`).FindAllStringSubmatch(p.prose(), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

// names is the set of words that the page sets as code, such as flags and fields.
func (p manualPage) names() map[string]bool {
	names := map[string]bool{}
	word := regexp.MustCompile(`[\w-]+`)
	for _, code := range regexp.MustCompile("`[^`]+`").FindAllString(p.prose(), -1) {
		for _, name := range word.FindAllString(code, -1) {
			names[name] = true
		}
	}
	return names
}

func TestTheManualStaysShort(t *testing.T) {
	pages := manualPages(t)
	words := 0
	for _, page := range pages {
		words += len(strings.Fields(page.text))
	}
	assert.LessOrEqual(t, len(pages), 16)
	assert.LessOrEqual(t, words, 19_000)
}

func TestTheManualsLinksResolve(t *testing.T) {
	links := regexp.MustCompile(`\]\(([^)]+)\)`)
	for _, page := range manualPages(t) {
		for _, link := range links.FindAllStringSubmatch(page.prose(), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page.path
			if file != "" {
				target = filepath.Join(filepath.Dir(page.path), file)
			}
			_, err := os.Stat(target)
			if err != nil {
				t.Errorf("%s links to %s, which does not exist", page.path, link[1])
			} else if anchor != "" {
				assert.Contains(t, readManualPage(t, target).anchors(), anchor, "%s links to %s", page.path, link[1])
			}
		}
	}
}

func TestTheManualNamesEveryCommandAndFlag(t *testing.T) {
	help := func(command ...string) string {
		var stdout strings.Builder
		require.Zero(t, run(t.Context(), append(command, "--help"), nil, &stdout, io.Discard))
		return stdout.String()
	}
	names := readManualPage(t, "../../docs/commands.md").names()
	_, list, _ := strings.Cut(help(), "Available Commands:")
	commands := regexp.MustCompile(`(?m)^  ([a-z]+) `).FindAllStringSubmatch(list, -1)
	require.NotEmpty(t, commands)
	for _, command := range commands {
		assert.True(t, names[command[1]], "commands.md lacks %s", command[1])
		flags := regexp.MustCompile(`(?m)^  (?:-\w,|   ) (--[\w-]+)`).FindAllStringSubmatch(help(command[1]), -1)
		require.NotEmpty(t, flags)
		for _, flag := range flags {
			assert.True(t, names[flag[1]], "commands.md lacks %s %s", command[1], flag[1])
		}
	}
}

func TestTheManualNamesEveryJSONField(t *testing.T) {
	names := readManualPage(t, "../../docs/results.md").names()
	seen := map[reflect.Type]bool{}
	var check func(reflect.Type)
	check = func(of reflect.Type) {
		if seen[of] {
			return
		}
		seen[of] = true
		switch of.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			check(of.Elem())
		case reflect.Struct:
			for field := range of.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if name == "-" || !field.IsExported() {
					continue
				}
				if !field.Anonymous {
					assert.True(t, names[name], "results.md lacks %q, of %s", name, of)
				}
				check(field.Type)
			}
		default:
		}
	}
	check(reflect.TypeFor[result.Sweep]()) // which holds runs, a tuning and a verification
	check(reflect.TypeFor[result.Comparison]())
	check(reflect.TypeFor[result.Calibration]())
	check(reflect.TypeFor[result.Explanation]())
}
