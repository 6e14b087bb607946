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

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/sim/result"
)

var (
	runFormats = formats[*result.Run]{
		"text": report.RunText, "json": report.JSON[*result.Run], "csv": report.RunCSV,
		"junit": report.RunJUnit, "markdown": report.RunMarkdown, "baseline": report.RunBaseline,
	}
	sweepFormats = formats[*result.Sweep]{
		"text": report.SweepText, "json": report.JSON[*result.Sweep], "csv": report.SweepCSV,
		"junit": report.SweepJUnit, "markdown": report.SweepMarkdown, "baseline": report.SweepBaseline,
	}
)

// The files that --out always holds.
const jsonName, csvName, reportName = "results.json", "results.csv", "report.html"

// destination holds --format and --out.
type destination struct{ format, out string }

func (d *destination) addFlags(cmd *cobra.Command, files string) {
	sweepFormats.addFlag(cmd, &d.format)
	cmd.Flags().Func("out", "write "+files+" into `DIR`", nonEmpty(&d.out))
}

// output is a file that is yet to be written.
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

// writer binds a result to one of its formats.
func (f formats[R]) writer(name string, r R) func(io.Writer) error {
	return func(w io.Writer) error { return f[name](w, r) }
}

// files are a result's data files in a folder. Without a folder there are none.
func (f formats[R]) files(folder string, r R) []output {
	if folder == "" {
		return nil
	}
	return []output{
		{filepath.Join(folder, jsonName), f.writer("json", r)},
		{filepath.Join(folder, csvName), f.writer("csv", r)},
	}
}

// publish writes the files, and then stdout, since a closed pipe there ends the process.
// One failed write does not cost the others.
func (a *app) publish(files []output, stdout func(io.Writer) error) error {
	var failures []error
	var written string
	for _, file := range files {
		if err := a.save(file); err != nil {
			failures = append(failures, cannotWrite(file.path, err))
		} else {
			written += "wrote " + file.path + "\n"
		}
	}
	failures = append(failures, stdout(a.stdout))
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
	for _, name := range []string{jsonName, csvName, reportName} {
		if err := checkWritable(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return nil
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
