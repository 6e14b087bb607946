package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/util/jsonpath"
)

var update = flag.Bool("update", false, "rewrite the files in testdata/script that cmp finds to differ")

// TestScripts runs the transcripts in testdata/script. Each starts in a folder of its own that
// holds two-nodes.yaml, and finds the files that the first release saved in $V1.
func TestScripts(t *testing.T) {
	saved, err := filepath.Abs("testdata/v1")
	if err != nil {
		t.Fatal(err)
	}
	input := read(t, twoNodes)
	t.Chdir(".") // so that the folder is restored at the end
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(saved, "../script"), UpdateScripts: *update, Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Setenv("V1", saved)
			return os.WriteFile(filepath.Join(env.WorkDir, "two-nodes.yaml"), []byte(input), 0o666)
		},
	})
}

// scriptCommands are what a transcript has beside testscript's own. A FILE may be stdout or stderr.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	// driftsim ARG... [< FILE] must exit with 0.
	"driftsim": plain(func(ts *testscript.TestScript, args []string) { call(ts, exitDone, args) }),
	// exits STATUS driftsim ARG... must exit so. For 130, it is interrupted as it starts.
	"exits": plain(func(ts *testscript.TestScript, args []string) {
		status, err := strconv.Atoi(args[0])
		ts.Check(err)
		call(ts, status, args[2:])
	}),
	// refuses TEXT driftsim ARG... must exit with 2, say the text on stderr, and print nothing else.
	"refuses": plain(func(ts *testscript.TestScript, args []string) {
		if got := call(ts, exitBadInput, args[2:]); got.stdout != "" || !strings.Contains(got.stderr, args[0]) {
			ts.Fatalf("want %q on stderr, and nothing on stdout", args[0])
		}
	}),
	// edit FILE COPY OLD NEW... writes a copy with texts replaced. In them, \n is a line's end.
	"edit": plain(func(ts *testscript.TestScript, args []string) {
		text := ts.ReadFile(args[0])
		for i := 2; i < len(args); i += 2 {
			old, fresh := strings.ReplaceAll(args[i], `\n`, "\n"), strings.ReplaceAll(args[i+1], `\n`, "\n")
			if !strings.Contains(text, old) {
				ts.Fatalf("%s lacks %q", args[0], old)
			}
			text = strings.ReplaceAll(text, old, fresh)
		}
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o666))
	}),
	// json FILE TEMPLATE prints parts of a file, as kubectl's -o jsonpath does.
	"json": plain(func(ts *testscript.TestScript, args []string) {
		var document any
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &document))
		template := jsonpath.New(args[0]).AllowMissingKeys(true)
		ts.Check(template.Parse(args[1] + `{"\n"}`))
		ts.Check(template.Execute(ts.Stdout(), document))
	}),
	// ls FOLDER prints the names in a folder, on one line.
	"ls": plain(func(ts *testscript.TestScript, args []string) {
		fmt.Fprintln(ts.Stdout(), strings.Join(namesIn(ts, args[0]), " "))
	}),
	// cmpdir FOLDER FOLDER compares every byte of their files but the command line that a report quotes.
	"cmpdir": plain(func(ts *testscript.TestScript, args []string) {
		for _, name := range append(namesIn(ts, args[0]), namesIn(ts, args[1])...) {
			if withoutCommand(ts.ReadFile(args[0]+"/"+name)) != withoutCommand(ts.ReadFile(args[1]+"/"+name)) {
				ts.Fatalf("%s differs", name)
			}
		}
	}),
}

func plain(command func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command takes no !")
		}
		command(ts, args)
	}
}

// workingFolder is held while driftsim runs. It runs in this process, since starting it is slow,
// and the scripts, which run in parallel, each have their own folder.
var workingFolder sync.Mutex

func call(ts *testscript.TestScript, status int, args []string) transcript {
	stdin := ""
	if n := len(args); n >= 2 && args[n-2] == "<" {
		stdin, args = ts.ReadFile(args[n-1]), args[:n-2]
	}
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	if status == exitInterrupted {
		interrupt()
	}
	workingFolder.Lock()
	defer workingFolder.Unlock()
	ts.Check(os.Chdir(ts.MkAbs(".")))
	got := invoke(ctx, strings.NewReader(stdin), args...)
	fmt.Fprint(ts.Stdout(), got.stdout)
	fmt.Fprint(ts.Stderr(), got.stderr)
	if got.status != status {
		ts.Fatalf("the exit status is %d, not %d", got.status, status)
	}
	return got
}

func namesIn(ts *testscript.TestScript, folder string) (names []string) {
	entries, err := os.ReadDir(ts.MkAbs(folder))
	ts.Check(err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

var commandOnPage = regexp.MustCompile(`<pre class="command">driftsim (sweep|merge) .*</pre>`)

func withoutCommand(file string) string { return commandOnPage.ReplaceAllString(file, "") }
