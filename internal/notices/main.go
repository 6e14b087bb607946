// Command notices writes the licences of everything that is linked into driftsim
// to the file that it is given. Each release archive holds that file.
package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// credits covers the data, fonts and scripts, which no module's licence file names.
//
//go:embed credits.txt
var credits string

var legalName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-.].*)?$`)

// elsewhere is licence text that a module's own licence file only points to.
var elsewhere = map[string]string{"github.com/golang/freetype": "licenses/ftl.txt"}

type module struct {
	Path, Version, Dir string
	Main               bool
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./internal/notices FILE")
	}
	text, err := notices()
	if err == nil {
		err = os.WriteFile(os.Args[1], text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func notices() ([]byte, error) {
	modules, err := linked()
	if err != nil {
		return nil, err
	}
	out := bytes.NewBufferString(credits)
	for _, m := range slices.SortedFunc(maps.Keys(modules), func(a, b module) int { return cmp.Compare(a.Path, b.Path) }) {
		files, err := legalFiles(m, modules[m])
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(out, "\n%s\n%s %s\n", strings.Repeat("=", 80), m.Path, m.Version)
		for _, file := range files {
			text, err := os.ReadFile(filepath.Join(m.Dir, file))
			if err != nil {
				return nil, err
			}
			if !utf8.Valid(text) { // FreeType's is in Latin-1
				text, _ = charmap.ISO8859_1.NewDecoder().Bytes(text) // which has a letter for every byte
			}
			fmt.Fprintf(out, "\n--- %s\n\n%s\n", file, bytes.TrimRight(text, " \r\n"))
		}
	}
	return out.Bytes(), nil
}

// linked lists the folders of the packages that any released system links, by module.
func linked() (map[module][]string, error) {
	env, err := goCommand("", "env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, err
	}
	version, root, _ := strings.Cut(strings.TrimSpace(string(env)), "\n")
	modules := map[module][]string{{Path: "Go", Version: version, Dir: root}: {root}}
	for _, system := range []string{"linux", "darwin", "windows"} {
		listing, err := goCommand(system, "list", "-deps", "-json=Dir,Module", "github.com/driftsim/driftsim/cmd/driftsim")
		if err != nil {
			return nil, err
		}
		for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
			var p struct {
				Dir    string
				Module *module
			}
			if err := decoder.Decode(&p); err != nil {
				return nil, err
			}
			if p.Module != nil && !p.Module.Main {
				modules[*p.Module] = append(modules[*p.Module], p.Dir)
			}
		}
	}
	return modules, nil
}

func goCommand(system string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system), os.Stderr
	return cmd.Output()
}

// legalFiles looks from each package up to its module's root, since code that a
// module took from elsewhere keeps its licence beside it.
func legalFiles(m module, packages []string) (files []string, err error) {
	seen := map[string]bool{}
	for _, dir := range packages {
		for ; strings.HasPrefix(dir, m.Dir) && !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			entries, err := os.ReadDir(dir)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if name := entry.Name(); !entry.IsDir() && legalName.MatchString(name) && filepath.Ext(name) != ".go" {
					files = append(files, filepath.ToSlash(filepath.Join(dir, name)[len(m.Dir)+1:]))
				}
			}
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no licence file in %s; find out its terms before releasing it", m.Path, m.Dir)
	}
	if file := elsewhere[m.Path]; file != "" {
		files = append(files, file)
	}
	slices.Sort(files)
	return files, nil
}
