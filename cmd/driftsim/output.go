package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/sim/result"
)

type format struct {
	run   func(io.Writer, *result.Run) error
	sweep func(io.Writer, *result.Sweep) error
}

var formats = map[string]format{
	"text": {report.RunText, report.SweepText},
	"json": {report.JSON[*result.Run], report.JSON[*result.Sweep]},
	"csv":  {report.RunCSV, report.SweepCSV},

	"junit":    {report.RunJUnit, report.SweepJUnit},
	"markdown": {report.RunMarkdown, report.SweepMarkdown},
	"baseline": {report.RunBaseline, report.SweepBaseline},
}

const formatHelp = "text, json or csv; for CI, junit, markdown or baseline"

// resultFormats are those that --out writes, as results.FORMAT.
var resultFormats = []string{"json", "csv"}

type output struct {
	path  string
	write func(io.Writer) error
}

func verbatim(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// publish writes a result to its files, then to stdout, since a closed pipe
// there ends the process. One failed write does not cost the others.
func (a *app) publish(s simulation, render func(format, io.Writer) error, extra []output) error {
	var files []output
	if s.out != "" {
		for _, name := range resultFormats {
			files = append(files, output{filepath.Join(s.out, "results."+name), func(w io.Writer) error { return render(formats[name], w) }})
		}
	}
	var failures []error
	var written string
	for _, file := range append(files, extra...) {
		if err := a.save(file); err != nil {
			failures = append(failures, cannotWrite(file.path, err))
		} else {
			written += "wrote " + file.path + "\n"
		}
	}
	failures = append(failures, render(formats[s.format], a.stdout))
	a.tell(written)
	return errors.Join(failures...)
}

func (a *app) save(file output) error {
	var content bytes.Buffer
	if err := file.write(&content); err != nil {
		return err
	}
	if stream := a.streamAt(file.path); stream != nil {
		_, err := content.WriteTo(stream)
		return err
	}
	if isSpecial(file.path) {
		return os.WriteFile(file.path, content.Bytes(), 0o666)
	}
	return replace(file.path, content.Bytes())
}

// streamAt finds stdout or stderr behind a path such as /dev/stdout. Opening a
// redirected stream anew would write over what else goes to it.
func (a *app) streamAt(path string) io.Writer {
	target, err := os.Stat(path)
	if err != nil {
		return nil
	}
	for _, stream := range []io.Writer{a.stdout, a.stderr} {
		if file, ok := stream.(*os.File); ok {
			if info, err := file.Stat(); err == nil && os.SameFile(info, target) {
				return stream
			}
		}
	}
	return nil
}

// isSpecial tells a device, pipe or link, which a rename would destroy.
func isSpecial(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.Mode().IsRegular()
}

// tempBeside leaves permissions to the umask, which os.CreateTemp does not.
func tempBeside(path string) string {
	return filepath.Join(filepath.Dir(path), ".driftsim-"+rand.Text())
}

// replace makes a file appear whole or not at all.
func replace(path string, content []byte) error {
	temp := tempBeside(path)
	defer func() { _ = os.Remove(temp) }() // gone already, unless a step failed
	if err := os.WriteFile(temp, content, 0o666); err != nil {
		return err
	}
	return os.Rename(temp, path)
}

// prepareFolder fails before a long simulation rather than after it.
func prepareFolder(folder string) error {
	if folder == "" {
		return nil
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return cannotWrite(folder, err)
	}
	for _, name := range resultFormats {
		if err := checkWritable(filepath.Join(folder, "results."+name)); err != nil {
			return err
		}
	}
	return checkWritable(filepath.Join(folder, reportName))
}

func checkWritable(path string) error {
	if isSpecial(path) {
		// To open a pipe just for a test would end its reader.
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			err = errors.New("it is a folder")
		}
		return cannotWrite(path, err)
	}
	temp := tempBeside(path)
	if err := os.WriteFile(temp, nil, 0o666); err != nil {
		return cannotWrite(path, err)
	}
	return os.Remove(temp)
}

// cannotWrite names the user's path, not that of a temporary file. It keeps nil.
func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
