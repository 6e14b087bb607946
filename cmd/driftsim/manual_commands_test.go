package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The commands in a page's sh blocks run in order, in a folder with the files of testdata/manual.txtar. Each must
// exit 0, unless its comment is "exits 1". A text block quotes the output of the command before it, with a line
// of "..." for what it skips.
func TestTheManualsCommandsWork(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // as main does, to save time
	steps := regexp.MustCompile("(?ms)^```(sh|text)\n(.*?)^```|^Paste the list over")
	commands := 0
	for _, page := range manualPages(t) {
		t.Run(filepath.Base(page.path), func(t *testing.T) {
			reader := newManualReader(t)
			for _, step := range steps.FindAllStringSubmatch(page.text, -1) {
				switch step[1] {
				case "sh":
					for line := range strings.Lines(strings.ReplaceAll(step[2], "\\\n", "")) {
						reader.enter(line)
					}
				case "text":
					reader.see(step[2])
				default:
					reader.pasteBudgets("shop.yaml")
				}
			}
			commands += reader.commands
		})
	}
	assert.NotZero(t, commands)
}

// manualReader does what one page tells its reader to do.
type manualReader struct {
	t        *testing.T
	stdout   string // of the last command
	commands int
}

func newManualReader(t *testing.T) *manualReader {
	files, err := txtar.ParseFile("testdata/manual.txtar")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, txtar.Write(files, "."))
	r := &manualReader{t: t}
	for _, folder := range []string{"base", "k8s", "my-manifests"} {
		r.write(filepath.Join(folder, "manifests.yaml"), r.read("karpenter/nodepool.yaml")+"---\n"+r.read("helm.out"))
	}
	return r
}

// enter runs a line if it calls driftsim, or makes a plain replacement with sed. No other program is run:
// what one pipes in is the file PROGRAM.out.
func (r *manualReader) enter(line string) {
	words, err := shlex.Split(strings.Replace(line, "go run ./cmd/driftsim", "driftsim", 1))
	require.NoError(r.t, err, line)
	if len(words) == 5 && words[0] == "sed" { // sed s/OLD/NEW/ FILE > COPY
		parts := strings.Split(words[1], "/")
		r.write(words[4], strings.ReplaceAll(r.read(words[2]), parts[1], parts[2]))
		return
	}
	var program, stdin string
	pipe := slices.Index(words, "|")
	if pipe > 0 {
		program, words = words[0], words[pipe+1:]
	}
	if len(words) == 0 || words[0] != "driftsim" {
		require.NotEqual(r.t, "driftsim", program, "the test cannot follow a pipe from driftsim: %s", line)
		return
	}
	if program != "" {
		stdin = r.read(program + ".out")
	}
	args, redirect := words[1:], ""
	arrow := slices.Index(args, ">")
	if arrow > 0 {
		args, redirect = args[:arrow], args[arrow+1]
	}

	// With --help, a command parses its flags and does nothing more.
	needsCluster := regexp.MustCompile(`--context|--kubeconfig|logs/\*`)
	if needsCluster.MatchString(line) {
		r.run(append([]string{args[0], "--help"}, args[1:]...), "", 0)
		return
	}
	status := 0
	if strings.Contains(line, "# exits 1") {
		status = 1
	}
	r.run(r.expandStars(args), stdin, status)
	if redirect != "" {
		r.write(redirect, r.stdout)
	}
}

func (r *manualReader) run(args []string, stdin string, status int) {
	var stdout, stderr bytes.Buffer
	got := run(r.t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	require.Equal(r.t, status, got, "driftsim %s\n%s%s", strings.Join(args, " "), &stderr, &stdout)
	assert.NotContains(r.t, stdout.String(), "NOT CONFIRMED")
	r.stdout = stdout.String()
	r.commands++
}

func (r *manualReader) expandStars(args []string) (expanded []string) {
	for _, arg := range args {
		if !strings.HasSuffix(arg, "/*") {
			expanded = append(expanded, arg)
			continue
		}
		paths, err := filepath.Glob(arg)
		require.NoError(r.t, err)
		expanded = append(expanded, paths...)
	}
	return expanded
}

// see requires the parts of a quotation in the last output, in order.
func (r *manualReader) see(quotation string) {
	rest := r.stdout
	for part := range strings.SplitSeq(quotation, "...\n") {
		_, after, found := strings.Cut(rest, strings.TrimSpace(part))
		if !found {
			r.t.Errorf("the page shows\n%s\nbut the output is\n%s", part, r.stdout)
			return
		}
		rest = after
	}
}

// pasteBudgets replaces a file's budgets with those that tune has just printed.
func (r *manualReader) pasteBudgets(path string) {
	budgets := regexp.MustCompile(`(?m)^    budgets:\n( +- .*\n)+`)
	require.Regexp(r.t, budgets, r.stdout)
	r.write(path, budgets.ReplaceAllLiteralString(r.read(path), budgets.FindString(r.stdout)))
}

func (r *manualReader) read(path string) string {
	text, err := os.ReadFile(path)
	require.NoError(r.t, err)
	return string(text)
}

func (r *manualReader) write(path, text string) {
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(r.t, os.WriteFile(path, []byte(text), 0o666))
}
